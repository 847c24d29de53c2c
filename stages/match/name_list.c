#include "stages/match/name_list.h"

#include <string.h>

#include "engine/error.h"
#include "stages/extract/formats/plain/charset.h"
#include "stages/match/rows.h"
#include "store/index/words.h"

enum {
    MAX_TITLE_ROWS = 10, /* above the heading */
    SAMPLED_ROWS = 200,
};

typedef enum {
    OTHER,
    WHOLE_NAME,
    GIVEN_NAME,
    FAMILY_NAME,
    ALIASES,
    SUBJECT, /* holds the names if no other column does */
} Role;

/* Folded, and without spaces. */
static const char *const headings[][32] = {
    [WHOLE_NAME] = {"name",  "names",      "fullname", "companyname",    "entityname", "personname", "caption", "nom",
                    "noms",  "nomcomplet", "nombre",   "nombrecompleto", "nome",       "naam",       "navn",    "namn",
                    "nazwa", "имя",        "фио",      "название",       "الاسم",      "ονομα",      "姓名",    "名前"},
    [GIVEN_NAME] = {"firstname", "first", "givenname", "forename", "middlename", "prenom", "vorname", "voornaam",
                    "отчество"},
    [FAMILY_NAME] = {"lastname", "last", "familyname", "surname", "nachname", "apellido", "apellidos", "cognome",
                     "achternaam", "фамилия"},
    [ALIASES] = {"alias", "aliases", "aka"},
    [SUBJECT] = {"person", "people", "company", "entity", "organization", "organisation", "target", "query"},
};

static Role role_of(const char *heading)
{
    g_autoptr(GString) folded = g_string_new(NULL);
    for (DsWords words = {.text = heading}; ds_words_next(&words);)
        g_string_append_len(folded, words.word, words.first.character ? g_utf8_skip[(guint8)words.word[0]] : -1);
    for (Role role = WHOLE_NAME; role < G_N_ELEMENTS(headings); role++)
        if (g_strv_contains(headings[role], folded->str))
            return role;
    return OTHER;
}

static const char *cell_at(const GPtrArray *row, guint column)
{
    return column < row->len ? row->pdata[column] : "";
}

static gboolean is_heading(const GPtrArray *rows, guint number, const char *column)
{
    const GPtrArray *row = rows->pdata[number];
    for (guint i = 0; i < row->len; i++) {
        Role role = role_of(row->pdata[i]);
        /* "Person" and "Company" are also what a column of kinds holds, so they count only first in the file. */
        if ((role != OTHER && (role != SUBJECT || number + i == 0)) ||
            (column && g_ascii_strcasecmp(row->pdata[i], column) == 0))
            return TRUE;
    }
    return FALSE;
}

/* The number of rows down to the heading, or 0 if there is none. A title and notes may be above it. */
static guint rows_to_heading(const GPtrArray *rows, const char *column)
{
    for (guint i = 0; i < rows->len && i <= MAX_TITLE_ROWS; i++)
        if (is_heading(rows, i, column))
            return i + 1;
    return 0;
}

static gboolean has_columns(const char *text, char separator, const char *column, gboolean needs_heading)
{
    g_autoptr(GPtrArray) rows = ds_split_rows(text, separator, SAMPLED_ROWS);
    guint heading = rows_to_heading(rows, column), split = 0;
    if (heading)
        return ((GPtrArray *)rows->pdata[heading - 1])->len > 1;
    for (guint i = 0; i < rows->len; i++)
        split += ((GPtrArray *)rows->pdata[i])->len > 1;
    return !needs_heading && 2 * split > rows->len;
}

/* A comma is also the one in "Smith, John", so without a heading it separates only in a file that says it is CSV and
 * has some comma without a space after it. */
static char separator_of(const char *text, const char *file_name, const char *column)
{
    const char *comma = strchr(text, ',');
    while (comma && comma[1] == ' ')
        comma = strchr(comma + 1, ',');
    g_autofree char *lower = g_ascii_strdown(file_name, -1);
    gboolean may_be_csv = column || (comma && g_str_has_suffix(lower, ".csv"));
    for (guint pass = 0; pass < 2; pass++)
        for (const char *separator = "\t;|,"; *separator; separator++)
            if (has_columns(text, *separator, column, pass == 0 || (*separator == ',' && !may_be_csv)))
                return *separator;
    return '\0';
}

static gboolean has_letter(const char *text)
{
    while (*text && !g_unichar_isalpha(g_utf8_get_char(text)))
        text = g_utf8_next_char(text);
    return *text != '\0';
}

/* The first in which most cells are words without digits, rather than numbers, codes or dates. */
static guint wordy_column(const GPtrArray *rows, guint columns)
{
    for (guint column = 0; column < columns; column++) {
        guint wordy = 0;
        for (guint i = 0; i < rows->len; i++)
            wordy +=
                has_letter(cell_at(rows->pdata[i], column)) && !strpbrk(cell_at(rows->pdata[i], column), G_CSET_DIGITS);
        if (2 * wordy > rows->len)
            return column;
    }
    return 0;
}

static gboolean choose_given_column(Role *roles, guint columns, const GPtrArray *heading, const char *column)
{
    guint64 number = 0;
    g_ascii_string_to_unsigned(column, 10, 1, MAX(columns, 1), &number, NULL);
    for (guint i = 0; heading && !number && i < heading->len; i++)
        number = g_ascii_strcasecmp(heading->pdata[i], column) == 0 ? i + 1 : 0;
    if (number)
        roles[number - 1] = WHOLE_NAME;
    return number != 0;
}

static void choose_columns(Role *roles, guint columns, const GPtrArray *heading, const GPtrArray *rows)
{
    guint counts[SUBJECT + 1] = {0};
    for (guint i = 0; heading && i < heading->len; i++)
        counts[roles[i] = role_of(heading->pdata[i])]++;
    for (guint i = 0; i < columns; i++) {
        /* Beside only "prénom" or only "apellido", the column "nom" or "nombre" is the other half. */
        if (roles[i] == WHOLE_NAME && !counts[GIVEN_NAME] != !counts[FAMILY_NAME])
            roles[i] = counts[GIVEN_NAME] ? FAMILY_NAME : GIVEN_NAME;
        else if (roles[i] == SUBJECT)
            roles[i] = counts[WHOLE_NAME] || counts[FAMILY_NAME] ? OTHER : WHOLE_NAME;
    }
    if (!heading)
        roles[wordy_column(rows, columns)] = WHOLE_NAME;
}

static char *describe_choice(const Role *roles, guint columns, const GPtrArray *heading, guint skipped)
{
    GString *note = g_string_new("Names are read from");
    for (guint i = 0, listed = 0; i < columns; i++) {
        if (roles[i] != OTHER && heading)
            g_string_append_printf(note, "%s \"%s\"", listed++ ? "," : "", cell_at(heading, i));
        else if (roles[i] != OTHER)
            g_string_append_printf(note, " column %u of %u", i + 1, columns);
    }
    if (skipped)
        g_string_append_printf(note, ", not from the %u row%s above that heading", skipped, skipped > 1 ? "s" : "");
    return g_string_free(g_string_append(note, "; --column chooses another."), FALSE);
}

static void add_name(GPtrArray *names, GHashTable *seen, const char *text)
{
    char *name = g_strstrip(g_strdup(text));
    if (*name && !g_hash_table_contains(seen, name) && g_hash_table_add(seen, name))
        g_ptr_array_add(names, name);
    else
        g_free(name);
}

static void add_row(GPtrArray *names, GHashTable *seen, const GPtrArray *row, const Role *roles)
{
    g_autoptr(GString) person = g_string_new(NULL);
    for (Role half = GIVEN_NAME; half <= FAMILY_NAME; half++)
        for (guint i = 0; i < row->len; i++)
            if (roles[i] == half && *cell_at(row, i))
                g_string_append_printf(person, "%s ", cell_at(row, i));
    add_name(names, seen, person->str);
    for (guint i = 0; i < row->len; i++) {
        if (roles[i] != WHOLE_NAME && roles[i] != ALIASES)
            continue;
        g_auto(GStrv) each = g_strsplit_set(row->pdata[i], roles[i] == ALIASES ? ";|" : "", -1);
        for (char **name = each; *name; name++)
            add_name(names, seen, *name);
    }
}

static GPtrArray *split_table(const char *text, const char *file_name, const char *column)
{
    /* Excel's own way to state the separator. */
    gboolean is_stated = g_str_has_prefix(text, "sep=") && text[4] && (guint8)text[4] < 0x80;
    return is_stated ? ds_split_rows(text + 5, text[4], G_MAXUINT)
                     : ds_split_rows(text, separator_of(text, file_name, column), G_MAXUINT);
}

GPtrArray *ds_name_list_parse(GBytes *bytes, const char *file_name, const char *column, char **note, GError **error)
{
    gsize size;
    const char *data = g_bytes_get_data(bytes, &size);
    if (size && !ds_charset_is_text(data, size)) {
        ds_fail(error, DS_ERROR_USAGE, "%s is not text; save the list as CSV, or as text with a name on each line",
                file_name);
        return NULL;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    ds_charset_append(text, size ? data : "", size, NULL);
    for (gsize i = 0; i < text->len; i++)
        text->str[i] = text->str[i] ? text->str[i] : ' ';
    /* What is left of a list that was copied from a page or a terminal would hide its names. */
    g_autoptr(GRegex) markup = g_regex_new("</?[a-z]+>|&nbsp;|\\e\\[[0-9;]*m", G_REGEX_RAW, 0, NULL);
    g_string_replace(text, "&amp;", "&", 0);
    g_autofree char *plain = g_regex_replace_literal(markup, text->str, -1, 0, " ", 0, NULL);
    g_autoptr(GPtrArray) rows = split_table(plain, file_name, column);
    guint above = rows_to_heading(rows, column), columns = 1;
    g_autoptr(GPtrArray) heading = above ? g_ptr_array_ref(rows->pdata[above - 1]) : NULL;
    for (guint i = 0; i < rows->len; i++)
        columns = MAX(columns, ((GPtrArray *)rows->pdata[i])->len);
    g_ptr_array_remove_range(rows, 0, above);

    g_autofree Role *roles = g_new0(Role, columns);
    if (column && !choose_given_column(roles, columns, heading, column)) {
        ds_fail(error, DS_ERROR_USAGE, "%s has no column \"%s\"; give a heading, or a number from 1 to %u", file_name,
                column, columns);
        return NULL;
    }
    if (!column)
        choose_columns(roles, columns, heading, rows);
    *note =
        !column && (columns > 1 || above > 1) ? describe_choice(roles, columns, heading, above ? above - 1 : 0) : NULL;

    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < rows->len; i++)
        add_row(names, seen, rows->pdata[i], roles);
    if (!names->len)
        ds_fail(error, DS_ERROR_USAGE, "%s has no names; write one on each line", file_name);
    return names->len ? g_steal_pointer(&names) : NULL;
}
