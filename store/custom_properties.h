/* The properties that people and programs add to an Office document. Tika calls each "custom:NAME", and Datashare drops
 * those keys, since each would be a field of the index. So they are the values of one name. */
#pragma once

#include "store/metadata.h"

#define DS_META_CUSTOM "meta:user-defined"

/* Adds "name: value", unless the value is blank. Either may be NULL. */
void ds_metadata_add_custom(DsMetadata *metadata, const char *name, const char *value);
