/* Gets a child's bytes into a source: in place, in memory, in the spool, or as a decoder that is run again. */
#include <unistd.h>

#include "stages/extract/walk/replay.h"
#include "stages/extract/walk/walk.h"

enum {
    LARGEST_IN_MEMORY = 16 << 20,
    PIECE_SIZE = 256 << 10,
    /* What any item may decode to beyond --maxExpansion, so that a small file of blanks is no bomb. */
    FREE_EXPANSION = 64 << 20,
};

/* A stream on its way in. */
typedef struct {
    DsWalker *walker;
    DsStream *stream;
    DsDigester *digester; /* may be NULL */
    guint64 limit;
    guint64 size;
    gboolean ended;
    GError *error;
} Intake;

static gsize take(Intake *intake, guint8 *buffer, gsize room)
{
    gsize filled = 0;
    while (filled < room && !intake->ended) {
        gssize got = ds_stream_read(intake->stream, buffer + filled, room - filled, &intake->error);
        intake->ended = got <= 0;
        filled += MAX(got, 0);
    }
    if (intake->size + filled > intake->limit) {
        filled = intake->limit - intake->size;
        intake->ended = TRUE;
        g_clear_error(&intake->error);
        ds_fail_cause(&intake->error, DS_CAUSE_EXPANSION,
                      "it expands to more than --maxExpansion %" G_GINT64_FORMAT " times its stored size",
                      intake->walker->setup.max_expansion);
    }
    if (intake->digester)
        ds_digester_add(intake->digester, buffer, filled);
    intake->size += filled;
    intake->walker->link->beat(intake->walker->link);
    return filled;
}

/* All of the stream if it is small, else its start. */
static GBytes *take_into_memory(Intake *intake)
{
    guint8 *bytes = NULL;
    for (gsize capacity = 64 << 10; !intake->ended && capacity <= LARGEST_IN_MEMORY; capacity *= 2) {
        bytes = g_realloc(bytes, capacity);
        take(intake, bytes + intake->size, capacity - intake->size);
    }
    return g_bytes_new_take(bytes, intake->size);
}

/* The limit shrinks with what the containers around it have already expanded, which defeats bombs within bombs. */
static guint64 expansion_limit(const DsItem *item, guint64 stored_size)
{
    gint64 times = item->walker->setup.max_expansion;
    double limit = item->stored_share * ((double)times * (double)stored_size + FREE_EXPANSION);
    return times <= 0 || limit > 1e18 ? G_MAXINT64 : MAX((guint64)limit, stored_size);
}

/* The innermost container around the item that has bytes. */
static DsItem *holder_of(const DsItem *item)
{
    DsItem *holder = item->container;
    while (!holder->input.source)
        holder = holder->container;
    return holder;
}

static guint64 stored_size_of(const DsItem *item)
{
    return item->child.stored_size ? item->child.stored_size : holder_of(item)->input.source->size;
}

static GBytes *pack_note(const DsItem *item)
{
    const DsChild *child = &item->child;
    DsRecord record;
    ds_record_start(&record);
    ds_record_string(&record, "name", child->name);
    ds_record_string(&record, "relationship", child->relationship);
    ds_record_string(&record, "salt", child->id_salt);
    ds_record_string(&record, "type", child->declared_type);
    ds_record_string(&record, "charset", child->declared_charset);
    ds_record_string(&record, "label", item->label);
    ds_record_string(&record, "digest", item->digest);
    ds_record_data(&record, "share", &item->stored_share, sizeof item->stored_share);
    ds_metadata_pack(child->metadata, &record);
    if (item->decoding_error) {
        ds_record_int(&record, "cause", ds_cause_of(item->decoding_error));
        ds_record_string(&record, "reason", item->decoding_error->message);
    }
    return ds_record_finish(&record);
}

static void replace(char **field, const msgpack_object *record, const char *key)
{
    g_free(*field);
    *field = ds_field_string(record, key);
}

gboolean ds_item_unspool(DsItem *item)
{
    g_autofree char *name = ds_spool_name(item->walker->root_id, item->locator);
    g_autoptr(GBytes) note = NULL;
    DsSource *source = ds_spool_find(&item->walker->spool, name, &note);
    if (!source)
        return FALSE;
    g_auto(DsUnpacked) unpacked = {0};
    const msgpack_object *record = ds_unpack_bytes(&unpacked, note);
    DsChild *child = &item->child;
    replace(&child->name, record, "name");
    replace(&child->relationship, record, "relationship");
    replace(&child->id_salt, record, "salt");
    replace(&child->declared_type, record, "type");
    replace(&child->declared_charset, record, "charset");
    replace(&item->label, record, "label");
    replace(&item->digest, record, "digest");
    g_autoptr(GBytes) share = ds_field_bytes(record, "share");
    if (share && g_bytes_get_size(share) == sizeof item->stored_share)
        memcpy(&item->stored_share, g_bytes_get_data(share, NULL), sizeof item->stored_share);
    ds_metadata_unpack(g_array_set_size(child->metadata, 0), record);
    g_autofree char *reason = ds_field_string(record, "reason");
    if (reason)
        ds_fail_cause(&item->decoding_error, ds_field_int(record, "cause") % DS_CAUSE_COUNT, "%s", reason);
    item->spooled = TRUE;
    item->far = FALSE;
    ds_item_set_source(item, source);
    return TRUE;
}

static gboolean publish(DsItem *item, DsSpoolFile *file)
{
    g_autoptr(GBytes) note = pack_note(item);
    item->spooled = ds_spool_finish(file, note);
    item->far &= !item->spooled;
    return item->spooled;
}

gboolean ds_item_spool(DsItem *item)
{
    DsSpool *spool = &item->walker->spool;
    DsSource *source = item->input.source;
    if (item->spooled || source->size > LARGEST_IN_MEMORY || !ds_spool_has_room(spool, source->size))
        return item->spooled;
    g_autofree char *name = ds_spool_name(item->walker->root_id, item->locator);
    g_autoptr(DsSpoolFile) file = ds_spool_create(spool, name);
    g_autoptr(GBytes) bytes = ds_source_bytes(source);
    return file && ds_spool_write(file, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) && publish(item, file);
}

static DsStream *open_stream(DsItem *item, GError **error)
{
    return item->container->format->open_child(item->container->reader, &item->child, error);
}

static DsStream *open_stream_again(gpointer item)
{
    return open_stream(item, NULL);
}

static gboolean can_be_streamed(DsItem *item, GBytes *start)
{
    ds_item_set_source(item, ds_source_new_bytes(start));
    const char *type = NULL;
    item->is_decoding = TRUE;
    const DsFormat *format = ds_detect_format(&item->input, &type);
    item->is_decoding = FALSE;
    ds_item_set_source(item, NULL);
    return format && format->streams;
}

/* Writes `start` and the rest of the stream to `*file`. With `may_drop`, a file that outgrows the spool is given up,
 * and the rest is only measured and hashed. */
static void take_into_spool(Intake *intake, GBytes *start, DsSpoolFile **file, gboolean may_drop)
{
    g_autofree guint8 *buffer = g_malloc(PIECE_SIZE);
    const guint8 *piece = g_bytes_get_data(start, NULL);
    for (gsize size = g_bytes_get_size(start); size; size = take(intake, buffer, PIECE_SIZE), piece = buffer) {
        if (*file && !ds_spool_write(*file, piece, size))
            return;
        if (*file && may_drop && ds_spool_overflows(*file))
            g_clear_pointer(file, ds_spool_file_free);
    }
}

static void note_result(DsItem *item, Intake *intake, guint64 stored_size)
{
    g_clear_pointer(&intake->stream, ds_stream_free);
    item->decoding_error = g_steal_pointer(&intake->error);
    if (intake->size || !item->decoding_error)
        item->digest = ds_digester_end(intake->digester);
    if (intake->size > stored_size)
        item->stored_share *= (double)stored_size / (double)intake->size;
}

/* Takes the stream. */
static void decode_stream(DsItem *item, DsStream *stream)
{
    DsWalker *walker = item->walker;
    guint64 stored_size = ds_stream_source(stream) ? ds_stream_source(stream)->size : stored_size_of(item);
    Intake intake = {walker, stream, walker->digester, expansion_limit(item, stored_size)};
    ds_digester_begin(walker->digester);
    g_autoptr(GBytes) start = take_into_memory(&intake);
    if (intake.ended) {
        note_result(item, &intake, stored_size);
        if (item->digest)
            ds_item_set_source(item, ds_source_new_bytes(start));
        return;
    }

    g_autofree char *name = ds_spool_name(walker->root_id, item->locator);
    g_autoptr(DsSpoolFile) file = NULL;
    while (!(file = ds_spool_create(&walker->spool, name))) {
        if (walker->spool.fault || ds_item_unspool(item)) {
            ds_stream_free(stream);
            return;
        }
    }
    take_into_spool(&intake, start, &file, can_be_streamed(item, start));
    note_result(item, &intake, stored_size);
    if (file && publish(item, file))
        ds_item_set_source(item, ds_spool_source(file));
    else if (!file)
        ds_item_set_source(item, ds_source_new_replay(intake.size, open_stream_again, item, walker->link));
}

static char *digest_of(DsWalker *walker, GBytes *bytes)
{
    ds_digester_begin(walker->digester);
    ds_digester_add(walker->digester, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    walker->link->beat(walker->link);
    return ds_digester_end(walker->digester);
}

/* Through the stream, so that a checksum is judged in the one pass that a large child gets. */
static void digest_large(DsItem *item, DsStream *stream)
{
    Intake intake = {item->walker, stream, item->walker->digester, G_MAXINT64};
    g_autofree guint8 *buffer = g_malloc(PIECE_SIZE);
    ds_digester_begin(intake.digester);
    while (!intake.ended)
        take(&intake, buffer, PIECE_SIZE);
    item->digest = ds_digester_end(intake.digester);
    item->decoding_error = intake.error;
}

void ds_item_decode(DsItem *item, gboolean with_digest)
{
    if (item->input.source || item->decoding_error || item->child.nested)
        return;
    g_autoptr(DsStream) stream = NULL;
    if (ds_walk_enter(item, DS_PHASE_DECODE, 0, &item->decoding_error))
        stream = open_stream(item, &item->decoding_error);
    if (!stream)
        return;
    DsSource *in_place = ds_stream_source(stream);
    if (!in_place || in_place->forward_only) {
        decode_stream(item, g_steal_pointer(&stream));
        return;
    }
    g_autoptr(GBytes) small = in_place->size <= LARGEST_IN_MEMORY ? ds_source_bytes(in_place) : NULL;
    ds_item_set_source(item, small ? ds_source_new_bytes(small) : ds_source_ref(in_place));
    if (with_digest && small)
        item->digest = digest_of(item->walker, small);
    else if (with_digest)
        digest_large(item, stream);
}

/* A nested child has no bytes of its own, but its container can make a file that stands for it. */
static DsSource *stand_in(DsItem *item, GError **error)
{
    DsStream *stream = ds_walk_enter(item, DS_PHASE_DECODE, 0, error) ? open_stream(item, error) : NULL;
    return stream ? ds_item_spool_stream(&holder_of(item)->input, stream, error) : NULL;
}

gboolean ds_item_send_original(DsItem *item, GError **error)
{
    ds_item_decode(item, FALSE);
    g_autoptr(DsSource) made = item->child.nested ? stand_in(item, error) : NULL;
    DsSource *source = made ? made : item->input.source;
    if (source)
        ds_walk_send_source(item->walker, source);
    else if (item->decoding_error)
        g_propagate_error(error, g_error_copy(item->decoding_error));
    return source != NULL;
}

DsSource *ds_item_spool_stream(DsInput *input, DsStream *given, GError **error)
{
    DsItem *item = input->walker;
    g_autoptr(DsStream) stream = given;
    DsSource *in_place = ds_stream_source(stream);
    if (in_place && !in_place->forward_only)
        return ds_source_ref(in_place);

    Intake intake = {item->walker, stream, NULL, expansion_limit(item, input->source->size)};
    g_autoptr(GBytes) start = take_into_memory(&intake);
    g_autoptr(DsSpoolFile) file = NULL;
    if (!intake.ended) {
        g_autofree char *name = g_strdup_printf("own-%d", getpid());
        file = ds_spool_create(&item->walker->spool, name);
        if (file)
            take_into_spool(&intake, start, &file, FALSE);
    }
    if (intake.error)
        g_propagate_error(error, intake.error);
    else if (!intake.ended)
        ds_fail_cause(error, DS_CAUSE_UNREADABLE, "the spool cannot be written");
    else
        return file ? ds_spool_source(file) : ds_source_new_bytes(start);
    return NULL;
}
