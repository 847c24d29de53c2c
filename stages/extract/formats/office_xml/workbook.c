#include "stages/extract/formats/office_xml/workbook.h"

#include <float.h>

#include "stages/extract/formats/office_binary/field.h"

/* The top bit of a string's end says that a cell has shown it. */
#define SHOWN 0x80000000U
#define MAX_KEPT (128 << 20)

DsWorkbook *ds_workbook_new(DsText *text)
{
    DsWorkbook *workbook = g_new(DsWorkbook, 1);
    *workbook = (DsWorkbook){text,
                             ds_number_formats_new(),
                             g_array_new(FALSE, FALSE, sizeof(guint32)),
                             g_string_new(NULL),
                             g_array_new(FALSE, FALSE, sizeof(guint32)),
                             g_string_new(NULL),
                             .pivot_fields = g_string_new(NULL)};
    return workbook;
}

void ds_workbook_free(DsWorkbook *workbook)
{
    ds_number_formats_free(workbook->formats);
    g_array_unref(workbook->style_formats);
    g_string_free(workbook->strings, TRUE);
    g_array_unref(workbook->string_ends);
    g_string_free(workbook->kept, TRUE);
    g_string_free(workbook->pivot_fields, TRUE);
    g_free(workbook);
}

void ds_workbook_load(DsPart *part, DsReadShared read)
{
    static const char *const types[] = {"styles", "sharedStrings"};
    for (gsize i = 0; i < G_N_ELEMENTS(types); i++) {
        g_autofree char *usual =
            g_strconcat("xl/", types[i], ds_part_named(part->name, ".bin") ? ".bin" : ".xml", NULL);
        const char *name = ds_relationships_target(part->relationships, types[i], usual);
        if (!ds_package_find(part->package, name))
            continue;
        GError *error = NULL;
        g_autoptr(DsStream) stream = ds_package_open(part->package, name, &error);
        if (stream)
            read(part->workbook, stream, &error);
        ds_part_problem(part->text, name, error);
    }
}

gboolean ds_workbook_end_string(DsWorkbook *workbook)
{
    if (workbook->strings->len + workbook->string_ends->len * sizeof(guint32) > DS_PART_LIMIT) {
        ds_text_problem(workbook->text, g_error_new(DS_CAUSE, DS_CAUSE_EXPANSION,
                                                    "its shared strings take more than %zu MB", DS_PART_LIMIT >> 20));
        return FALSE;
    }
    guint32 end = workbook->strings->len;
    g_array_append_val(workbook->string_ends, end);
    return TRUE;
}

void ds_workbook_show_string(DsWorkbook *workbook, guint64 index)
{
    if (index >= workbook->string_ends->len) {
        ds_text_problem(workbook->text, g_error_new(DS_CAUSE, DS_CAUSE_DAMAGED, "the text of some cells is missing"));
        return;
    }
    guint32 *end = &g_array_index(workbook->string_ends, guint32, index);
    guint32 start = index ? end[-1] & ~SHOWN : 0;
    ds_text_append(workbook->text, workbook->strings->str + start, (*end & ~SHOWN) - start);
    *end |= SHOWN;
}

guint ds_workbook_format_of(const DsWorkbook *workbook, guint64 style)
{
    return style < workbook->style_formats->len ? g_array_index(workbook->style_formats, guint32, style)
                                                : DS_NUMBER_FORMAT_GENERAL;
}

void ds_workbook_show_unused_strings(DsWorkbook *workbook)
{
    for (guint i = 0; i < workbook->string_ends->len; i++) {
        if (g_array_index(workbook->string_ends, guint32, i) & SHOWN)
            continue;
        ds_text_separate(workbook->text, '\n');
        ds_workbook_show_string(workbook, i);
    }
}

void ds_workbook_show_kept(DsWorkbook *workbook)
{
    ds_text_aside(workbook->text, workbook->kept);
    memset(workbook->recently_kept, 0, sizeof workbook->recently_kept);
}

void ds_workbook_keep(DsWorkbook *workbook, const char *value)
{
    if (!value || !value[strspn(value, " !#$%&'()*+,-./:;<=>?@[\\]_|")])
        return;
    GString *kept = workbook->kept;
    gsize size = strlen(value);
    guint32 *recent = &workbook->recently_kept[g_str_hash(value) % DS_RECENTLY_KEPT];
    if (strncmp(kept->str + *recent, value, size) == 0 && kept->str[*recent + size] == '\t')
        return;
    if (kept->len > MAX_KEPT)
        return;
    *recent = kept->len;
    g_string_append_c(g_string_append_len(kept, value, (gssize)size), '\t');
    if (kept->len > MAX_KEPT)
        ds_text_problem(workbook->text,
                        g_error_new(DS_CAUSE, DS_CAUSE_EXPANSION,
                                    "what its cells hold but do not show takes more than %d MB", MAX_KEPT >> 20));
}

void ds_workbook_keep_formula(DsWorkbook *workbook, const char *formula)
{
    for (const char *start, *end; formula && (start = strchr(formula, '"')) && (end = strchr(start + 1, '"'));) {
        g_autofree char *string = g_strndup(start + 1, end - start - 1);
        ds_workbook_keep(workbook, string);
        formula = end + 1;
    }
}

void ds_workbook_keep_name(DsWorkbook *workbook, const char *name)
{
    if (name && !g_str_has_prefix(name, "_xl"))
        ds_workbook_keep(workbook, name);
}

void ds_workbook_start_sheet(DsWorkbook *workbook, const char *name)
{
    ds_text_page(workbook->text);
    ds_text_append(workbook->text, name, -1);
    ds_text_separate(workbook->text, '\n');
}

void ds_workbook_show_number(DsWorkbook *workbook, guint format, double value)
{
    ds_workbook_keep(workbook, ds_number_formats_show(workbook->formats, format, value, workbook->text));
}

/* As g_ascii_strtod(). Up to 15 digits are exact in a double, so one division rounds as that would. */
static double number_of(const char *numeral, char **end)
{
    const char *at = numeral + (*numeral == '-');
    guint64 digits = 0, unit = 0;
    guint count = 0;
    for (; count <= DBL_DIG && (g_ascii_isdigit(*at) || (*at == '.' && !unit)); at++) {
        digits = *at == '.' ? digits : digits * 10 + (*at - '0');
        unit = *at == '.' ? 1 : unit * 10;
        count += *at != '.';
    }
    if (*at || !count || count > DBL_DIG)
        return g_ascii_strtod(numeral, end);
    *end = (char *)at;
    return (*numeral == '-' ? -1 : 1) * (double)digits / (double)MAX(unit, 1);
}

void ds_workbook_show_numeral(DsWorkbook *workbook, guint format, const GString *numeral)
{
    /* Programs other than Excel store more digits of an account number than a double has. */
    char *end = numeral->str;
    gboolean is_plain = format == DS_NUMBER_FORMAT_GENERAL && strspn(numeral->str, "-0123456789") == numeral->len;
    double value = is_plain ? 0 : number_of(numeral->str, &end);
    if (end == numeral->str || *end)
        ds_text_append(workbook->text, numeral->str, (gssize)numeral->len);
    else
        ds_workbook_show_number(workbook, format, value);
}

static gboolean read_escape(const char *at, gunichar *unit)
{
    char *end = NULL;
    if (at[0] != '_' || at[1] != 'x' || !g_ascii_isxdigit(at[2]))
        return FALSE;
    *unit = g_ascii_strtoull(at + 2, &end, 16);
    return end == at + strlen("_x000D") && *end == '_';
}

GString *ds_xstring_unescape(GString *string)
{
    const gsize escape_size = strlen("_x000D_");
    char *out = memchr(string->str, '_', string->len);
    if (!out)
        return string;
    for (const char *at = out; *at;) {
        gunichar character, low;
        if (!read_escape(at, &character)) {
            *out++ = *at++;
            continue;
        }
        at += escape_size;
        if (character >> 10 == 0xd800 >> 10 && read_escape(at, &low) && low >> 10 == 0xdc00 >> 10) {
            character = 0x10000 + ((character & 0x3ff) << 10) + (low & 0x3ff);
            at += escape_size;
        }
        out += g_unichar_to_utf8(character >= ' ' || character == '\n' ? character : ' ', out);
    }
    return g_string_truncate(string, out - string->str);
}
