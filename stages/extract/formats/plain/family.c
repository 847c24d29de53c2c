#include "stages/extract/formats/families.h"
#include "stages/extract/formats/plain/plain.h"

const DsFormat *const ds_plain_formats[] = {
    &ds_html_format, &ds_xml_format, &ds_json_format, &ds_card_format, &ds_load_file_format, &ds_text_format, NULL,
};
