#include "store/custom_properties.h"

#include <string.h>

void ds_metadata_add_custom(DsMetadata *metadata, const char *name, const char *value)
{
    const char *start = value ? value + strspn(value, " \t\r\n") : "";
    g_autofree char *both = *start ? g_strjoin(": ", name ? name : "", start, NULL) : NULL;
    ds_metadata_add(metadata, DS_META_CUSTOM, both);
}
