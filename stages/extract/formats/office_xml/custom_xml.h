/* Custom XML parts: a cover page's fields, a bibliography, or the columns of the library that held the document. */
#pragma once

#include "stages/extract/formats/office_xml/parts.h"

gboolean ds_custom_xml_read(DsPart *part, GError **error);
