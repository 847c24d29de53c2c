#include "stages/extract/formats/mail/headers.h"

#include <string.h>

#include "stages/extract/formats/plain/charset.h"
#include "store/custom_properties.h"

enum {
    LONGEST_NAME = 200,
    LONGEST_VALUE = 1 << 20,
    MOST_FIELDS = 10000,
    MOST_GROUP_MARKS = 200, /* GMime recurses at each colon of an address list */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(InternetAddressList, g_object_unref)

void ds_gmime_init(void)
{
    static gsize done;
    if (g_once_init_enter(&done)) {
        g_mime_init();
        g_once_init_leave(&done, 1);
    }
}

gsize ds_field_name_size(const char *line, gsize size)
{
    gsize name_size = 0;
    while (name_size < MIN(size, LONGEST_NAME) && line[name_size] > ' ' && line[name_size] < 0x7f &&
           line[name_size] != ':')
        name_size++;
    gsize colon = name_size + (name_size < size && line[name_size] == ' ');
    gboolean starts_well = name_size && (g_ascii_isalnum(*line) || *line == '$' || *line == '_');
    return starts_well && colon < size && line[colon] == ':' ? name_size : 0;
}

static gboolean is_empty_line(const char *line, const char *end)
{
    while (line < end && *line == '\r')
        line++;
    return line == end || *line == '\n';
}

/* Programs and editors break long fields without indenting the rest. More fields follow such a line. */
static gboolean is_broken_fold(const char *line, const char *end)
{
    for (int ahead = 0; ahead < 8 && !is_empty_line(line, end) && !(line[0] == '-' && end - line > 1 && line[1] == '-');
         ahead++) {
        DsField field = {line, .name_size = ds_field_name_size(line, end - line)};
        if (field.name_size && ds_field_is_standard(&field))
            return TRUE;
        line = ds_line_after(line, end);
    }
    return FALSE;
}

DsHeaders *ds_headers_parse(const char *data, gsize size, gsize *body_offset)
{
    DsHeaders *headers = g_array_sized_new(FALSE, FALSE, sizeof(DsField), 16);
    const char *end = data + size;
    const char *line = data;
    while (line < end && headers->len < MOST_FIELDS) {
        const char *next = ds_line_after(line, end);
        gsize name_size = ds_field_name_size(line, next - line);
        DsField *last = headers->len ? &g_array_index(headers, DsField, headers->len - 1) : NULL;
        if (name_size) {
            const char *value = line + name_size + (line[name_size] == ' ') + 1;
            g_array_append_vals(headers, &(DsField){line, value, name_size, next - value}, 1);
        } else if (is_empty_line(line, end)) {
            line = next;
            break;
        } else if (last && (*line == ' ' || *line == '\t' || is_broken_fold(line, end))) {
            last->value_size = next - last->value;
        } else if (last || !is_broken_fold(line, end) || !memmem(line, MIN(next - line, 6), "From ", 5)) {
            break;
        }
        line = next;
    }
    *body_offset = line - data;
    return headers;
}

gboolean ds_field_is(const DsField *field, const char *name)
{
    return (*field->name | 0x20) == (*name | 0x20) && strlen(name) == field->name_size &&
           g_ascii_strncasecmp(field->name, name, field->name_size) == 0;
}

static gboolean is_any_of(const DsField *field, const char *const *names)
{
    while (*names && !ds_field_is(field, *names))
        names++;
    return *names != NULL;
}

static gboolean is_machine_made(const DsField *field)
{
    static const char *const names[] = {"Received",    "Message-ID",       "MIME-Version",
                                        "Return-Path", "Delivered-To",     "DKIM-Signature",
                                        "X-Mailer",    "X-Mozilla-Status", "Content-Transfer-Encoding",
                                        "In-Reply-To", "X-Unsent",         NULL};
    return is_any_of(field, names);
}

static gboolean is_extension(const DsField *field)
{
    return field->name_size > 2 && g_ascii_strncasecmp(field->name, "X-", 2) == 0;
}

gboolean ds_field_is_standard(const DsField *field)
{
    static const char *const names[] = {"From",     "To",     "Cc",         "Bcc",    "Subject", "Date",
                                        "Reply-To", "Sender", "References", "Status", NULL};
    return is_any_of(field, names) || is_machine_made(field) || is_extension(field) ||
           (field->name_size > 8 && g_ascii_strncasecmp(field->name, "Content-", 8) == 0);
}

gboolean ds_headers_are_machine_made(const DsHeaders *headers)
{
    for (guint i = 0; i < headers->len; i++)
        if (is_machine_made(&g_array_index(headers, DsField, i)))
            return TRUE;
    return FALSE;
}

const DsField *ds_headers_find(const DsHeaders *headers, const char *name)
{
    for (guint i = 0; i < headers->len; i++)
        if (ds_field_is(&g_array_index(headers, DsField, i), name))
            return &g_array_index(headers, DsField, i);
    return NULL;
}

/* GMime takes the label of an encoded word literally, but writers use these three for their supersets. */
static char *widen_labels(char *given)
{
    static const char *const supersets[] = {DS_WINDOWS_1252, "GB18030", "CP949", NULL};
    g_autofree char *value = given;
    GString *widened = g_string_new(NULL);
    const char *rest = value;
    for (const char *label; (label = strstr(rest, "=?"));) {
        label += 2;
        g_string_append_len(widened, rest, label - rest);
        g_autofree char *name = g_strndup(label, strcspn(label, "? "));
        const char *charset = label[strlen(name)] == '?' ? ds_charset_from_label(name) : NULL;
        gboolean is_wider = charset && g_strv_contains(supersets, charset);
        g_string_append(widened, is_wider ? charset : "");
        rest = label + (is_wider ? strlen(name) : 0);
    }
    return g_string_free(g_string_append(widened, rest), FALSE);
}

char *ds_field_value(const DsField *field, const char *charset)
{
    if (!field)
        return NULL;
    gsize whole = MIN(field->value_size, LONGEST_VALUE), size = 0;
    char *value = g_malloc(whole + 1);
    gboolean is_ascii = TRUE;
    for (gsize i = 0; i < whole; i++) {
        guchar byte = field->value[i];
        if (G_UNLIKELY(byte < ' ' || byte >= 0x80)) {
            is_ascii &= byte < 0x80 && byte != 0x1b;
            if (byte == '\r' || byte == '\n')
                continue;
            byte = byte == '\t' || !byte ? ' ' : byte;
        }
        value[size++] = (char)byte;
    }
    value[size] = '\0';
    if (!is_ascii) {
        g_autofree char *raw = value;
        const char *named = ds_charset_from_label(charset);
        value = ds_charset_to_utf8(
            raw, size, ds_charset_detect(raw, size, named && ds_charset_keeps_ascii(named) ? charset : NULL));
    }
    return g_strstrip(strstr(value, "=?") ? widen_labels(value) : value);
}

char *ds_field_text(const DsField *field, const char *charset)
{
    g_autofree char *value = ds_field_value(field, charset);
    if (!value || !strstr(value, "=?"))
        return g_steal_pointer(&value);
    ds_gmime_init();
    return g_strstrip(g_mime_utils_header_decode_text(NULL, value));
}

void ds_describe_mailbox(DsMetadata *metadata, const char *key, const char *name, const char *address)
{
    address = address && *address ? address : NULL;
    name = name && *name && g_strcmp0(name, address) != 0 ? name : NULL;
    g_autofree char *both = name && address ? g_strconcat(name, " <", address, ">", NULL) : NULL;
    const char *mailbox = both ? both : name ? name : address;
    ds_metadata_add(metadata, key, mailbox);
    if (g_str_equal(key, DS_META_FROM)) {
        ds_metadata_add(metadata, DS_META_CREATOR, mailbox);
        ds_metadata_add(metadata, DS_META_FROM_NAME, name);
        ds_metadata_add(metadata, DS_META_FROM_EMAIL, address);
    }
}

static void describe_list(DsMetadata *metadata, const char *key, InternetAddressList *list)
{
    for (int i = 0; i < internet_address_list_length(list); i++) {
        InternetAddress *address = internet_address_list_get_address(list, i);
        const char *name = internet_address_get_name(address);
        if (INTERNET_ADDRESS_IS_MAILBOX(address)) {
            ds_describe_mailbox(metadata, key, name,
                                internet_address_mailbox_get_addr((InternetAddressMailbox *)address));
            continue;
        }
        ds_describe_mailbox(metadata, key, name, NULL);
        describe_list(metadata, key, internet_address_group_get_members((InternetAddressGroup *)address));
    }
}

static guint count_of(const char *text, char wanted)
{
    guint count = 0;
    for (; (text = strchr(text, wanted)); text++)
        count++;
    return count;
}

static void describe_addresses(DsMetadata *metadata, const char *key, const DsField *field, const char *charset)
{
    g_autofree char *value = ds_field_value(field, charset);
    guint addresses = count_of(value, '@');
    if (addresses == 1 && !strpbrk(value, " <(\",;:=")) {
        ds_describe_mailbox(metadata, key, NULL, value);
        return;
    }
    g_autoptr(InternetAddressList) list =
        addresses && count_of(value, ':') < MOST_GROUP_MARKS ? internet_address_list_parse(NULL, value) : NULL;
    guint before = metadata->len, found = 0;
    if (list)
        describe_list(metadata, key, list);
    for (guint i = before; i < metadata->len; i++) {
        const DsMetadataEntry *entry = &g_array_index(metadata, DsMetadataEntry, i);
        found += g_str_equal(entry->name, key) ? count_of(entry->value, '@') : 0;
    }
    /* What does not parse is kept as written: bare names, Exchange and Notes paths, lists with semicolons. */
    if (!list || found < addresses) {
        g_array_set_size(metadata, before);
        g_autofree char *written = ds_field_text(field, charset);
        ds_describe_mailbox(metadata, key, written, NULL);
    }
}

static gboolean describe_date(DsMetadata *metadata, const char *written)
{
    g_autoptr(GDateTime) date = g_mime_utils_header_decode_date(written);
    if (date)
        ds_metadata_set_time(metadata, DS_META_CREATED, g_date_time_to_unix(date));
    else
        ds_metadata_set_date(metadata, DS_META_CREATED, written);
    return ds_metadata_get(metadata, DS_META_CREATED) != NULL;
}

/* Servers add kilobytes of signatures and scores in base64. */
static gboolean is_opaque(const DsField *field)
{
    enum {
        LONGEST_WORD = 56
    };
    if (field->value_size <= LONGEST_WORD || memmem(field->value, field->value_size, "=?", 2))
        return FALSE;
    gsize run = 0;
    for (gsize i = 0; i < field->value_size && run <= LONGEST_WORD; i++)
        run = g_ascii_isalnum(field->value[i]) || field->value[i] == '+' || field->value[i] == '/' ? run + 1 : 0;
    return run > LONGEST_WORD;
}

/* Datashare drops the keys of X- fields, so they are the values of one name. Those that programs write about
 * themselves have another, or a search for their makers would find every message. */
static void describe_extension(const DsField *field, const char *charset, DsMetadata *metadata)
{
    static const char *const programs[] = {"X-Mailer",    "X-MimeOLE",  "X-MS",      "X-Microsoft", "X-Google",
                                           "X-Gm-",       "X-Apple",    "X-Mozilla", "X-Spam",      "X-Virus",
                                           "X-Forefront", "X-Priority", "X-Received"};
    if (is_opaque(field))
        return;
    g_autofree char *name = g_strndup(field->name, field->name_size);
    g_autofree char *text = ds_field_text(field, charset);
    gboolean is_programs = FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(programs); i++)
        is_programs |= g_ascii_strncasecmp(name, programs[i], strlen(programs[i])) == 0;
    g_autofree char *both = *text ? g_strconcat(name, ": ", text, NULL) : NULL;
    ds_metadata_add(metadata, is_programs ? "message:program-headers" : DS_META_CUSTOM, both);
}

static void describe_field(const DsField *field, const char *charset, DsMetadata *metadata)
{
    static const struct {
        const char *name;
        const char *key;
    } addressed[] = {{"From", DS_META_FROM}, {"To", DS_META_TO}, {"Cc", DS_META_CC}, {"Bcc", DS_META_BCC}};
    for (gsize i = 0; i < G_N_ELEMENTS(addressed); i++) {
        if (ds_field_is(field, addressed[i].name)) {
            describe_addresses(metadata, addressed[i].key, field, charset);
            return;
        }
    }
    if (is_extension(field)) {
        describe_extension(field, charset, metadata);
        return;
    }
    g_autofree char *text = ds_field_text(field, charset);
    if (ds_field_is(field, "Subject")) {
        ds_metadata_add(metadata, DS_META_SUBJECT, text);
        ds_metadata_add(metadata, DS_META_TITLE, text);
    } else if (!ds_field_is(field, "Date") || ds_metadata_get(metadata, DS_META_CREATED) ||
               !describe_date(metadata, text)) {
        char key[sizeof DS_META_RAW_HEADER_PREFIX + LONGEST_NAME] = DS_META_RAW_HEADER_PREFIX;
        memcpy(key + sizeof DS_META_RAW_HEADER_PREFIX - 1, field->name, field->name_size);
        ds_metadata_add(metadata, key, text);
    }
}

void ds_headers_describe(const DsHeaders *headers, const char *charset, DsMetadata *metadata)
{
    ds_gmime_init();
    for (guint i = 0; i < headers->len; i++)
        describe_field(&g_array_index(headers, DsField, i), charset, metadata);
    if (!ds_metadata_get(metadata, DS_META_CREATED)) {
        g_autofree char *received = ds_field_value(ds_headers_find(headers, "Received"), NULL);
        if (received && strrchr(received, ';'))
            describe_date(metadata, strrchr(received, ';') + 1);
    }
}
