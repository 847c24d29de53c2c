#include "stages/extract/formats/mail/mime.h"

#include <string.h>

#include "stages/extract/formats/mail/signed.h"

#define OPENPGP_MESSAGE "it is encrypted with OpenPGP, and only its recipient's private key opens it"

enum {
    MAX_DEPTH = 64,
    MAX_PARTS = 200000,
    LONGEST_BOUNDARY = 200,
    LONGEST_STOCK_PREAMBLE = 400,
};

/* What an entity takes from those around it. */
typedef struct {
    DsMime *mime;
    guint depth;
    const char *default_type;
} Context;

static void add_entity(Context context, GBytes *entity);

static void free_part(gpointer data)
{
    g_autofree DsMimePart *part = data;
    char *strings[] = {part->type, part->charset, part->name, part->content_id, part->location};
    for (gsize i = 0; i < G_N_ELEMENTS(strings); i++)
        g_free(strings[i]);
    g_bytes_unref(part->encoded);
}

typedef DsMimePart Part;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Part, free_part)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GMimeParamList, g_object_unref)

static void note_problem(DsMime *mime, DsCause cause, const char *message)
{
    if (!mime->problem)
        ds_fail_cause(&mime->problem, cause, "%s", message);
}

static const char *data_of(GBytes *bytes, gsize *size)
{
    const char *data = g_bytes_get_data(bytes, size);
    return *size ? data : "";
}

static GBytes *view(GBytes *bytes, const char *from, const char *to)
{
    gsize size = 0;
    return g_bytes_new_from_bytes(bytes, from - data_of(bytes, &size), MAX(to - from, 0));
}

static gboolean is_blank(const char *from, const char *to)
{
    while (from < to && (guchar)*from <= ' ')
        from++;
    return from >= to;
}

/* The first line at or after `from`, itself the start of one, that starts with `prefix`. NULL if there is none. */
static const char *find_line(const char *from, const char *end, const char *prefix)
{
    gsize size = strlen(prefix);
    for (const char *at = from; (at = memchr(at, *prefix, end - at)); at = ds_line_after(at, end))
        if ((at == from || at[-1] == '\n') && size <= (gsize)(end - at) && memcmp(at, prefix, size) == 0)
            return at;
    return NULL;
}

static Part *add_view(DsMime *mime, DsMimeRole role, const char *charset, GBytes *bytes, const char *from,
                      const char *to)
{
    Part *part = g_new(Part, 1);
    *part = (Part){role, g_strdup(role == DS_MIME_BODY ? "text/plain" : "application/octet-stream"), g_strdup(charset),
                   .encoded = view(bytes, from, to)};
    g_ptr_array_add(mime->parts, part);
    return part;
}

/* The next "begin 644 name" line that a uuencoded line follows. */
static const char *find_uuencoded(const char *from, const char *end)
{
    for (const char *at = from; (at = find_line(at, end, "begin ")); at = ds_line_after(at, end)) {
        const char *data = ds_line_after(at, end);
        if (data - at < 11 || data == end || !g_ascii_isdigit(at[6]) || !g_ascii_isdigit(at[8]) || *data <= ' ' ||
            *data > 'M')
            continue;
        gssize excess = ds_line_after(data, end) - data - 1 - (*data - ' ' + 2) / 3 * 4;
        if (excess >= -2 && excess <= 3)
            return at;
    }
    return NULL;
}

static const char *uuencoded_end(const char *data, const char *end)
{
    const char *last = find_line(data, end, "end");
    return last ? last : end;
}

/* Plain text, and the files that were pasted into it before there was MIME. */
static void add_plain_text(DsMime *mime, Part *given)
{
    g_autoptr(Part) part = given;
    g_autoptr(GBytes) bytes = ds_mime_part_bytes(part);
    gsize size = 0;
    const char *at = data_of(bytes, &size), *end = at + size;
    if (find_line(at, end, "-----BEGIN PGP MESSAGE-----"))
        note_problem(mime, DS_CAUSE_LOCKED, OPENPGP_MESSAGE);
    for (const char *begin; mime->parts->len < MAX_PARTS && (begin = find_uuencoded(at, end));) {
        add_view(mime, DS_MIME_BODY, part->charset, bytes, at, begin);
        const char *data = ds_line_after(begin, end);
        const char *name = memchr(begin + 9, ' ', data - begin - 9);
        const char *last = uuencoded_end(data, end);
        Part *file = add_view(mime, DS_MIME_ATTACHMENT, NULL, bytes, data, last);
        file->encoding = GMIME_CONTENT_ENCODING_UUENCODE;
        file->name = name ? ds_field_value(&(DsField){.value = name, .value_size = data - name}, part->charset) : NULL;
        at = ds_line_after(last, end);
    }
    add_view(mime, DS_MIME_BODY, part->charset, bytes, at, end)->is_flowed = part->is_flowed;
}

/* A delimiter line, unless it only starts like one, as a nested boundary may. */
static const char *find_delimiter(const char *from, const char *end, const char *delimiter)
{
    for (const char *at = from; (at = find_line(at, end, delimiter)); at = ds_line_after(at, end)) {
        const char *rest = at + strlen(delimiter);
        rest += end - rest >= 2 && rest[0] == '-' && rest[1] == '-' ? 2 : 0;
        if (is_blank(rest, ds_line_after(rest, end)))
            return at;
    }
    return NULL;
}

/* For a boundary that is missing or wrong: the first line that looks like a delimiter, with a field after it. */
static char *guess_delimiter(const char *from, const char *end)
{
    for (const char *at = from; (at = find_line(at, end, "--")); at = ds_line_after(at, end)) {
        const char *next = ds_line_after(at, end);
        if (next - at < LONGEST_BOUNDARY && end - next > 8 && g_ascii_strncasecmp(next, "Content-", 8) == 0)
            return g_strchomp(g_strndup(at, next - at));
    }
    return NULL;
}

static Part *part_at(const DsMime *mime, guint index)
{
    return mime->parts->pdata[index];
}

static int richness(const Part *part)
{
    return part->role != DS_MIME_BODY ? 0 : g_str_equal(part->type, "text/html") ? 2 : 1;
}

/* `starts` has the index of each alternative's first part, and that past the last. The richest becomes the body. */
static void choose_alternative(DsMime *mime, const GArray *starts)
{
    guint best = 0;
    int best_richness = 0;
    for (guint i = 0; i + 1 < starts->len; i++) {
        for (guint j = g_array_index(starts, guint, i); j < g_array_index(starts, guint, i + 1); j++) {
            if (richness(part_at(mime, j)) && richness(part_at(mime, j)) >= best_richness) {
                best = i;
                best_richness = richness(part_at(mime, j));
            }
        }
    }
    for (guint i = 0; i + 1 < starts->len; i++)
        for (guint j = g_array_index(starts, guint, i); i != best && j < g_array_index(starts, guint, i + 1); j++)
            if (part_at(mime, j)->role == DS_MIME_BODY)
                part_at(mime, j)->role = DS_MIME_SPARE_BODY;
}

static gboolean is_stock_preamble(const char *from, const char *to)
{
    if (to - from > LONGEST_STOCK_PREAMBLE)
        return is_blank(from, to);
    g_autofree char *preamble = g_ascii_strdown(from, to - from);
    return is_blank(from, to) || strstr(preamble, "mime") || strstr(preamble, "multi") ||
           strstr(preamble, "web archive");
}

/* FALSE if it has no parts after all. */
static gboolean add_multipart(Context context, const Part *whole, const char *boundary)
{
    DsMime *mime = context.mime;
    g_autoptr(GBytes) bytes = g_bytes_ref(whole->encoded);
    gsize size = 0;
    const char *start = data_of(bytes, &size), *end = start + size;
    g_autofree char *delimiter = boundary ? g_strchomp(g_strconcat("--", boundary, NULL)) : NULL;
    const char *at = delimiter ? find_delimiter(start, end, delimiter) : NULL;
    if (!at) {
        g_free(delimiter);
        delimiter = guess_delimiter(start, end);
        at = delimiter ? find_delimiter(start, end, delimiter) : NULL;
    }
    if (!at)
        return FALSE;
    if (!is_stock_preamble(start, at))
        add_view(mime, DS_MIME_BODY, NULL, bytes, start, at);

    context.default_type = g_str_equal(whole->type, "multipart/digest") ? "message/rfc822" : "text/plain";
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(guint));
    while (at && (at + strlen(delimiter) == end || at[strlen(delimiter)] != '-') && mime->parts->len < MAX_PARTS) {
        const char *from = ds_line_after(at, end);
        at = find_delimiter(from, end, delimiter);
        /* The line end before a delimiter belongs to it. */
        const char *to = at ? at - 1 - (at[-2] == '\r') : end;
        g_autoptr(GBytes) entity = view(bytes, from, to);
        g_array_append_val(starts, mime->parts->len);
        if (!is_blank(from, to))
            add_entity(context, entity);
        if (!at && !is_blank(from, to))
            note_problem(mime, DS_CAUSE_DAMAGED, "it ends inside one of its parts");
    }
    g_array_append_val(starts, mime->parts->len);
    if (g_str_equal(whole->type, "multipart/alternative"))
        choose_alternative(mime, starts);
    if (mime->parts->len >= MAX_PARTS)
        note_problem(mime, DS_CAUSE_DAMAGED, "it has too many parts");
    else if (at && !is_blank(ds_line_after(at, end), end))
        add_view(mime, DS_MIME_BODY, NULL, bytes, ds_line_after(at, end), end);
    return TRUE;
}

/* Opaque signing hides the whole message in one attachment. */
static gboolean add_signed(Context context, const Part *part)
{
    g_autoptr(GBytes) der = ds_mime_part_bytes(part);
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) content = ds_signed_content(der, &error);
    if (content)
        add_entity(context, content);
    else if (error)
        note_problem(context.mime, ds_cause_of(error), error->message);
    return content != NULL;
}

static char *parameter_of(GMimeParamList *parameters, const char *name)
{
    GMimeParam *parameter = g_mime_param_list_get_parameter(parameters, name);
    const char *value = parameter ? g_mime_param_get_value(parameter) : NULL;
    return value && *value ? g_strdup(value) : NULL;
}

static gboolean has_parameter(GMimeParamList *parameters, const char *name, const char *wanted)
{
    g_autofree char *value = parameter_of(parameters, name);
    return value && g_ascii_strcasecmp(value, wanted) == 0;
}

static char *first_token(const char *value)
{
    return g_ascii_strdown(value, (gssize)strcspn(value, "; (,"));
}

static const char *charset_so_far(const DsMime *mime)
{
    return mime->parts->len ? part_at(mime, 0)->charset : NULL;
}

/* Returns the boundary, if there is one. */
static char *read_content_fields(Context context, const DsHeaders *headers, Part *part)
{
    const char *hint = charset_so_far(context.mime);
    char *boundary = NULL;
    g_autofree char *disposition = ds_field_value(ds_headers_find(headers, "Content-Disposition"), hint);
    part->is_attached = disposition && g_ascii_strncasecmp(disposition, "attachment", 10) == 0;
    g_autoptr(GMimeParamList) placement =
        disposition && strchr(disposition, ';') ? g_mime_param_list_parse(NULL, strchr(disposition, ';') + 1) : NULL;
    part->name = placement ? parameter_of(placement, "filename") : NULL;

    g_autofree char *type = ds_field_value(ds_headers_find(headers, "Content-Type"), hint);
    part->type = type && memchr(type, '/', strcspn(type, "; ")) ? first_token(type) : g_strdup(context.default_type);
    const char *rest = type ? type + strcspn(type, "; ") : "";
    g_autoptr(GMimeParamList) parameters = *rest ? g_mime_param_list_parse(NULL, rest + strspn(rest, "; ")) : NULL;
    if (parameters) {
        boundary = parameter_of(parameters, "boundary");
        part->charset = parameter_of(parameters, "charset");
        part->name = part->name ? part->name : parameter_of(parameters, "name");
        part->is_flowed = has_parameter(parameters, "format", "flowed") && has_parameter(parameters, "delsp", "yes");
    }

    g_autofree char *encoding = ds_field_value(ds_headers_find(headers, "Content-Transfer-Encoding"), NULL);
    g_autofree char *token = encoding ? first_token(g_strstrip(g_strdelimit(encoding, "\"", ' '))) : NULL;
    part->encoding = token ? g_mime_content_encoding_from_string(token) : GMIME_CONTENT_ENCODING_DEFAULT;
    g_autofree char *id = ds_field_value(ds_headers_find(headers, "Content-ID"), NULL);
    part->content_id = id ? g_strdup(g_strstrip(g_strdelimit(id, "<>", ' '))) : NULL;
    part->location = ds_field_text(ds_headers_find(headers, "Content-Location"), hint);
    return boundary;
}

static void skip_uuencode_frame(Part *part)
{
    g_autoptr(GBytes) framed = part->encoded;
    gsize size = 0;
    const char *start = data_of(framed, &size), *end = start + size;
    const char *begin = find_line(start, end, "begin ");
    start = begin ? ds_line_after(begin, end) : start;
    part->encoded = view(framed, start, uuencoded_end(start, end));
}

static gboolean is_body(Context context, const Part *part)
{
    static const char *const types[] = {"text/plain",
                                        "text/html",
                                        "text/enriched",
                                        "text/richtext",
                                        "text/rfc822-headers",
                                        "message/delivery-status",
                                        "message/disposition-notification",
                                        "message/feedback-report",
                                        NULL};
    return g_strv_contains(types, part->type) && !part->is_attached && (!part->name || context.depth == 1);
}

static void add_content(Context context, const DsHeaders *headers, GBytes *entity, gsize body_offset)
{
    DsMime *mime = context.mime;
    g_autoptr(Part) part = g_new0(Part, 1);
    part->encoded = g_bytes_new_from_bytes(entity, body_offset, g_bytes_get_size(entity) - body_offset);
    g_autofree char *boundary = read_content_fields(context, headers, part);
    context.depth++;
    if (part->encoding == GMIME_CONTENT_ENCODING_UUENCODE)
        skip_uuencode_frame(part);
    if (g_str_equal(part->type, "multipart/encrypted"))
        note_problem(mime, DS_CAUSE_LOCKED, OPENPGP_MESSAGE);
    if (context.depth > MAX_DEPTH) {
        note_problem(mime, DS_CAUSE_DAMAGED, "its parts are nested too deep");
    } else if (g_str_has_prefix(part->type, "multipart/")) {
        if (add_multipart(context, part, boundary))
            return;
        g_free(part->type);
        part->type = g_strdup("text/plain");
    } else if (context.depth == 1 || !part->name || g_ascii_strcasecmp(part->name, "smime.p7m") == 0) {
        if (g_str_has_suffix(part->type, "pkcs7-mime") && add_signed(context, part))
            return;
    }
    part->role = is_body(context, part) ? DS_MIME_BODY : DS_MIME_ATTACHMENT;
    if (part->role == DS_MIME_BODY && g_str_equal(part->type, "text/plain"))
        add_plain_text(mime, g_steal_pointer(&part));
    else
        g_ptr_array_add(mime->parts, g_steal_pointer(&part));
}

static void add_entity(Context context, GBytes *entity)
{
    gsize size = 0, body_offset = 0;
    const char *data = data_of(entity, &size);
    g_autoptr(DsHeaders) headers = ds_headers_parse(data, size, &body_offset);
    /* Where the blank line is missing, text such as "Note: ..." reads as a field. */
    if (headers->len && !ds_field_is_standard(&g_array_index(headers, DsField, 0)) &&
        !ds_headers_find(headers, "Content-Type"))
        body_offset = 0;
    add_content(context, headers, entity, body_offset);
}

static gboolean mentions(GBytes *html, const char *scheme, const char *address)
{
    g_autofree char *wanted = address && *address ? g_strconcat(scheme, address, NULL) : NULL;
    gsize size = 0;
    const char *data = data_of(html, &size);
    return wanted && memmem(data, size, wanted, strlen(wanted));
}

static gboolean may_be_shown(const Part *part)
{
    return part->role == DS_MIME_ATTACHMENT && !part->is_attached && (part->content_id || part->location) &&
           g_str_has_prefix(part->type, "image/") && !strstr(part->type, "svg");
}

static void find_pictures(DsMime *mime)
{
    /* Each image costs a search of the HTML. Those past the budget stay attachments. */
    gssize budget = 1 << 30;
    for (guint i = 0; i < mime->parts->len && budget > 0; i++) {
        g_autoptr(GBytes) html = NULL;
        for (guint j = 0; richness(part_at(mime, i)) == 2 && j < mime->parts->len && (budget -= 16) > 0; j++) {
            Part *image = part_at(mime, j);
            if (!may_be_shown(image))
                continue;
            html = html ? html : ds_mime_part_bytes(part_at(mime, i));
            budget -= (gssize)g_bytes_get_size(html);
            const char *slash = image->location ? strrchr(image->location, '/') : NULL;
            if (mentions(html, "cid:", image->content_id) || mentions(html, "", slash ? slash + 1 : image->location))
                image->role = DS_MIME_PICTURE;
        }
    }
}

DsMime *ds_mime_parse(GBytes *message)
{
    ds_gmime_init();
    DsMime *mime = g_new0(DsMime, 1);
    mime->bytes = g_bytes_ref(message);
    mime->parts = g_ptr_array_new_with_free_func(free_part);
    gsize size = 0, body_offset = 0;
    const char *data = data_of(message, &size);
    mime->headers = ds_headers_parse(data, size, &body_offset);
    add_content((Context){mime, 0, "text/plain"}, mime->headers, message, body_offset);
    find_pictures(mime);
    return mime;
}

void ds_mime_free(DsMime *mime)
{
    g_array_unref(mime->headers);
    g_ptr_array_unref(mime->parts);
    g_clear_error(&mime->problem);
    g_bytes_unref(mime->bytes);
    g_free(mime);
}
