#include "stages/extract/request.h"

#include <string.h>

char *ds_locator_child(const char *locator, guint64 position)
{
    /* A letter for the number of digits makes longer numbers sort later. */
    guint digits = (g_bit_storage(position) + 3) / 4;
    return g_strdup_printf("%s/%c%" G_GINT64_MODIFIER "x", locator, 'A' + digits - 1, position);
}

guint ds_locator_level(const char *locator)
{
    guint level = 0;
    for (; *locator; locator++)
        level += *locator == '/';
    return level;
}

DsPart *ds_part_copy(const DsPart *part)
{
    DsPart *copy = g_memdup2(part, sizeof *part);
    copy->locator = g_strdup(part->locator);
    copy->id = g_strdup(part->id);
    copy->parent_id = g_strdup(part->parent_id);
    copy->location = g_strdup(part->location);
    return copy;
}

void ds_part_free(DsPart *part)
{
    if (!part)
        return;
    g_free(part->locator);
    g_free(part->id);
    g_free(part->parent_id);
    g_free(part->location);
    g_free(part);
}

GPtrArray *ds_parts_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)ds_part_free);
}

void ds_parts_pack(DsRecord *record, const char *key, const GPtrArray *parts)
{
    ds_record_key(record, key);
    msgpack_pack_array(&record->packer, parts->len);
    for (guint i = 0; i < parts->len; i++) {
        const DsPart *part = parts->pdata[i];
        DsRecord fields;
        ds_record_begin(&fields, record->out);
        ds_record_int(&fields, "kind", part->kind);
        ds_record_string(&fields, "locator", part->locator);
        ds_record_string(&fields, "id", part->id);
        ds_record_string(&fields, "parent", part->parent_id);
        ds_record_string(&fields, "location", part->location);
        ds_record_int(&fields, "from", (gint64)part->from);
        ds_record_int(&fields, "to", (gint64)part->to);
        ds_record_int(&fields, "count", (gint64)part->count);
        ds_record_int(&fields, "contentLimit", part->content_limit);
        ds_record_int(&fields, "extent", (gint64)part->extent);
        ds_record_end(&fields);
    }
}

static gboolean is_made_of(const char *text, const char *alphabet)
{
    return !text || !text[strspn(text, alphabet)];
}

static gboolean is_sound(const DsPart *part)
{
    return part->kind <= DS_PART_PAGE && part->locator && (!*part->locator || *part->locator == '/') &&
           is_made_of(part->locator, "/ABCDEFGHIJKLMNOP0123456789abcdef") && is_made_of(part->id, "0123456789abcdef") &&
           is_made_of(part->parent_id, "0123456789abcdef") && (part->id || part->kind != DS_PART_CHILDREN) &&
           (!part->location || g_utf8_validate(part->location, -1, NULL));
}

GPtrArray *ds_parts_unpack(const msgpack_object *record, const char *key)
{
    g_autoptr(GPtrArray) parts = ds_parts_new();
    msgpack_object_array array = ds_field_array(record, key);
    for (guint32 i = 0; i < array.size; i++) {
        const msgpack_object *fields = &array.ptr[i];
        DsPart *part = g_new(DsPart, 1);
        *part = (DsPart){
            .kind = (DsPartKind)(guint8)ds_field_int(fields, "kind"),
            .locator = ds_field_string(fields, "locator"),
            .id = ds_field_string(fields, "id"),
            .parent_id = ds_field_string(fields, "parent"),
            .location = ds_field_string(fields, "location"),
            .from = (guint64)ds_field_int(fields, "from"),
            .to = (guint64)ds_field_int(fields, "to"),
            .count = (guint64)ds_field_int(fields, "count"),
            .content_limit = ds_field_int(fields, "contentLimit"),
            .extent = (guint64)ds_field_int(fields, "extent"),
        };
        g_ptr_array_add(parts, part);
        if (!is_sound(part))
            return NULL;
    }
    return g_steal_pointer(&parts);
}

DsRequest *ds_request_new(const char *root_id, const char *path)
{
    DsRequest *request = g_new(DsRequest, 1);
    *request = (DsRequest){g_strdup(root_id), g_strdup(path), ds_parts_new()};
    return request;
}

void ds_request_free(DsRequest *request)
{
    if (!request)
        return;
    g_free(request->root_id);
    g_free(request->path);
    g_clear_pointer(&request->parts, g_ptr_array_unref);
    g_clear_pointer(&request->skips, g_hash_table_unref);
    g_strfreev(request->copies);
    g_free(request);
}

void ds_request_skip(DsRequest *request, const char *mark, DsCause cause)
{
    if (!request->skips)
        request->skips = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_insert(request->skips, g_strdup(mark), (gpointer)ds_cause_name(cause));
}

GBytes *ds_request_pack(const DsRequest *request)
{
    DsRecord record;
    ds_record_start(&record);
    ds_record_string(&record, "root", request->root_id);
    ds_record_string(&record, "path", request->path);
    ds_parts_pack(&record, "parts", request->parts);
    ds_record_int(&record, "spent", request->spent_ms);
    ds_record_int(&record, "lastPass", request->last_pass);
    ds_record_int(&record, "retry", request->retry);
    ds_record_strings(&record, "copies", (const char *const *)request->copies);
    if (request->skips) {
        ds_record_key(&record, "skips");
        DsRecord skips;
        ds_record_begin(&skips, record.out);
        GHashTableIter each;
        g_hash_table_iter_init(&each, request->skips);
        for (gpointer mark, cause; g_hash_table_iter_next(&each, &mark, &cause);)
            ds_record_string(&skips, mark, cause);
        ds_record_end(&skips);
    }
    return ds_record_finish(&record);
}

GBytes *ds_request_of_part(const DsRequest *root, DsPart *part)
{
    return ds_request_pack(&(DsRequest){root->root_id, root->path, &(GPtrArray){(gpointer[]){part}, 1}, root->spent_ms,
                                        .retry = root->retry});
}

DsRequest *ds_request_unpack(GBytes *bytes)
{
    g_auto(DsUnpacked) unpacked = {0};
    const msgpack_object *record = ds_unpack_bytes(&unpacked, bytes);
    g_autoptr(DsRequest) request = g_new0(DsRequest, 1);
    request->root_id = ds_field_string(record, "root");
    request->path = ds_field_string(record, "path");
    request->parts = ds_parts_unpack(record, "parts");
    request->spent_ms = ds_field_int(record, "spent");
    request->last_pass = ds_field_int(record, "lastPass") != 0;
    request->retry = ds_field_int(record, "retry") != 0;
    request->copies = ds_field_strings(record, "copies");
    const msgpack_object *skips = ds_field(record, "skips");
    for (guint32 i = 0; skips && skips->type == MSGPACK_OBJECT_MAP && i < skips->via.map.size; i++) {
        g_autofree char *mark = ds_object_string(&skips->via.map.ptr[i].key);
        g_autofree char *cause = ds_object_string(&skips->via.map.ptr[i].val);
        if (mark && ds_cause_from_name(cause) != DS_CAUSE_COUNT)
            ds_request_skip(request, mark, ds_cause_from_name(cause));
    }
    return request->root_id && request->path && request->parts ? g_steal_pointer(&request) : NULL;
}

typedef enum {
    FLAG,
    NUMBER,
    STRING,
    STRINGS,
} FieldType;

#define SETUP_FIELD(member, type)                           \
    {                                                       \
#member, G_STRUCT_OFFSET(DsWalkSetup, member), type \
    }

static const struct {
    const char *key;
    glong offset;
    FieldType type;
} setup_fields[] = {
    SETUP_FIELD(digest_algorithm, STRING),
    SETUP_FIELD(digest_project, STRING),
    SETUP_FIELD(language, STRING),
    SETUP_FIELD(include, STRINGS),
    SETUP_FIELD(exclude, STRINGS),
    SETUP_FIELD(read.passwords, STRINGS),
    SETUP_FIELD(read.ocr_strategy, FLAG),
    SETUP_FIELD(read.max_image_pixels, NUMBER),
    SETUP_FIELD(ocr, FLAG),
    SETUP_FIELD(ocr_language, STRING),
    SETUP_FIELD(ocr_timeout_ms, NUMBER),
    SETUP_FIELD(parse_timeout_ms, NUMBER),
    SETUP_FIELD(item_timeout_ms, NUMBER),
    SETUP_FIELD(max_embed_depth, NUMBER),
    SETUP_FIELD(max_content_length, NUMBER),
    SETUP_FIELD(max_expansion, NUMBER),
    SETUP_FIELD(max_entries, NUMBER),
    SETUP_FIELD(spool_size, NUMBER),
    SETUP_FIELD(yield_ms, NUMBER),
    SETUP_FIELD(share_ms, NUMBER),
    SETUP_FIELD(send_bytes, FLAG),
};

#define MEMBER(type, i) G_STRUCT_MEMBER(type, setup, setup_fields[i].offset)

void ds_walk_setup_clear(DsWalkSetup *setup)
{
    for (gsize i = 0; i < G_N_ELEMENTS(setup_fields); i++) {
        if (setup_fields[i].type == STRING)
            g_free(MEMBER(char *, i));
        else if (setup_fields[i].type == STRINGS)
            g_strfreev(MEMBER(GStrv, i));
    }
}

GBytes *ds_walk_setup_pack(const DsWalkSetup *setup)
{
    DsRecord record;
    ds_record_start(&record);
    for (gsize i = 0; i < G_N_ELEMENTS(setup_fields); i++) {
        const char *key = setup_fields[i].key;
        FieldType type = setup_fields[i].type;
        if (type == STRING)
            ds_record_string(&record, key, MEMBER(char *, i));
        else if (type == STRINGS)
            ds_record_strings(&record, key, MEMBER(const char *const *, i));
        else
            ds_record_int(&record, key, type == FLAG ? MEMBER(int, i) : MEMBER(gint64, i));
    }
    return ds_record_finish(&record);
}

void ds_walk_setup_unpack(DsWalkSetup *setup, GBytes *bytes)
{
    g_auto(DsUnpacked) unpacked = {0};
    const msgpack_object *record = ds_unpack_bytes(&unpacked, bytes);
    for (gsize i = 0; i < G_N_ELEMENTS(setup_fields); i++) {
        const char *key = setup_fields[i].key;
        FieldType type = setup_fields[i].type;
        if (type == STRING)
            MEMBER(char *, i) = ds_field_string(record, key);
        else if (type == STRINGS)
            MEMBER(GStrv, i) = ds_field_strings(record, key);
        else if (type == FLAG)
            MEMBER(int, i) = (int)ds_field_int(record, key);
        else
            MEMBER(gint64, i) = ds_field_int(record, key);
    }
    if (!setup->read.passwords)
        setup->read.passwords = g_new0(char *, 1);
}
