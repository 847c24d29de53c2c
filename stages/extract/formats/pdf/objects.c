#include "stages/extract/formats/pdf/objects.h"

#include <math.h>

#include "stages/extract/formats/plain/charset.h"

static gboolean is_kind(const DsPdfObject *object, DsPdfKind kind)
{
    return object && object->kind == kind;
}

DsPdfObject *ds_pdf_get(DsPdfObject *object, const char *key)
{
    return ds_pdf_resolve(ds_pdf_lookup(object, key));
}

DsPdfObject *ds_pdf_in_catalog(DsPdf *pdf, const char *key)
{
    return ds_pdf_get(ds_pdf_get(ds_pdf_trailer(pdf), "Root"), key);
}

guint ds_pdf_length(DsPdfObject *array)
{
    return is_kind(array, DS_PDF_ARRAY) ? array->count : array != NULL;
}

DsPdfObject *ds_pdf_at(DsPdfObject *array, guint index)
{
    if (index >= ds_pdf_length(array))
        return NULL;
    return array->kind == DS_PDF_ARRAY ? ds_pdf_resolve(&array->members[index]) : array;
}

int ds_pdf_id(DsPdfObject *object)
{
    return object ? object->id : 0;
}

gboolean ds_pdf_is_stream(DsPdfObject *object)
{
    return is_kind(object, DS_PDF_STREAM);
}

gboolean ds_pdf_is_true(DsPdfObject *object)
{
    return is_kind(object, DS_PDF_BOOLEAN) && object->count;
}

double ds_pdf_number(DsPdfObject *object, double fallback)
{
    return is_kind(object, DS_PDF_NUMBER) && isfinite(object->number) ? object->number : fallback;
}

const char *ds_pdf_name(DsPdfObject *object)
{
    return is_kind(object, DS_PDF_NAME) ? object->bytes : "";
}

char *ds_pdf_decode_text(const char *string, gsize size)
{
    if (size >= 2 && memcmp(string, "\xFE\xFF", 2) == 0)
        return ds_charset_to_utf8(string, size, DS_UTF16BE);
    if (size >= 2 && memcmp(string, "\xFF\xFE", 2) == 0)
        return ds_charset_to_utf8(string, size, DS_UTF16LE);
    if (g_utf8_validate_len(string, size, NULL))
        return ds_charset_to_utf8(string, size, DS_UTF8);
    GString *text = g_string_sized_new(size);
    for (gsize i = 0; i < size; i++) {
        gunichar character = ds_poppler_doc_character(string[i]);
        if (character)
            g_string_append_unichar(text, character);
    }
    return g_string_free(text, FALSE);
}

char *ds_pdf_text(DsPdfObject *object)
{
    if (is_kind(object, DS_PDF_STRING))
        return ds_pdf_decode_text(object->bytes, object->count);
    if (ds_pdf_is_stream(object)) {
        g_autoptr(GString) bytes = g_string_new(NULL);
        ds_pdf_read_or_note(object, bytes);
        return ds_pdf_decode_text(bytes->str, bytes->len);
    }
    const char *name = ds_pdf_name(object);
    return *name ? ds_pdf_decode_text(name, strlen(name)) : NULL;
}

gboolean ds_pdf_has_name(DsPdfObject *object, const char *key, const char *name)
{
    return g_str_equal(ds_pdf_name(ds_pdf_get(object, key)), name);
}

void ds_pdf_numbers(DsPdfObject *array, double *numbers, guint count)
{
    for (guint i = 0; i < count && ds_pdf_length(array) >= count; i++)
        numbers[i] = ds_pdf_number(ds_pdf_at(array, i), 0);
}

gboolean ds_pdf_first_visit(GHashTable *seen, DsPdfObject *object)
{
    return object && (!ds_pdf_id(object) || g_hash_table_add(seen, GINT_TO_POINTER(ds_pdf_id(object))));
}

gboolean ds_pdf_first_listing(GHashTable *seen, DsPdfObject *array)
{
    return !is_kind(array, DS_PDF_ARRAY) || ds_pdf_first_visit(seen, array);
}
