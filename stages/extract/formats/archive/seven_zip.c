/* 7-Zip pushes the members' bytes at us, while a stream is pulled. So it runs on a second thread, and the two threads
 * take turns: only one of them ever runs. */
#include "stages/extract/formats/archive/backend.h"
#include "stages/extract/formats/archive/com.h"
#include "stages/extract/formats/archive/member.h"

/* PropID.h */
enum {
    PROPERTY_PATH = 3,
    PROPERTY_NAME = 4,
    PROPERTY_IS_FOLDER = 6,
    PROPERTY_SIZE = 7,
    PROPERTY_PACKED_SIZE = 8,
    PROPERTY_MODIFIED = 12,
    PROPERTY_SOLID = 13,
    PROPERTY_ENCRYPTED = 15,
    PROPERTY_BLOCK = 27,
    PROPERTY_ERROR_FLAGS = 71,
};

/* NOperationResult, and one of ours. */
enum {
    RESULT_PENDING = -1,
    RESULT_OK = 0,
    RESULT_UNSUPPORTED_METHOD = 1,
    RESULT_DATA_ERROR = 2,
    RESULT_DATA_AFTER_END = 6,
};

enum {
    PASSWORD_TRIAL_SIZE = 1 << 20
};

typedef struct SevenZip SevenZip;

/* One of the interfaces that 7-Zip calls us by. */
typedef struct {
    ComObject object;
    SevenZip *owner;
} Callback;

struct SevenZip {
    DsBackend backend;
    DsInput *input;
    DsSevenZipHandler handler;
    ComObject *archive;
    const ComInArchive *methods;
    Callback opening, volumes, passwords, extracting, output;

    const char *password;
    gboolean password_asked;
    gboolean has_one_password; /* which its headers needed too */
    gint64 tried_block;        /* the last whose password was looked for, or -1 */
    gboolean block_opens;

    GThread *thread;
    GMutex lock;
    GCond turn_changed;
    gboolean extractor_runs, stopping, ended;
    GArray *indices;
    guint32 wanted, current;
    const char *chunk;
    gsize chunk_size;
    int result;
    ComResult status;
};

/* Lets the other thread run, and waits until it lets this one. */
static void take_turns(SevenZip *self, gboolean extractor_runs)
{
    g_mutex_lock(&self->lock);
    self->extractor_runs = extractor_runs;
    g_cond_signal(&self->turn_changed);
    while (self->extractor_runs == extractor_runs && !self->ended)
        g_cond_wait(&self->turn_changed, &self->lock);
    g_mutex_unlock(&self->lock);
}

static ComResult query_callback(ComObject *object, const ComGuid *interface, ComObject **found)
{
    SevenZip *self = ((Callback *)object)->owner;
    const struct {
        ComInterface interface;
        Callback *callback;
    } known[] = {{COM_IARCHIVE_OPEN_VOLUME_CALLBACK, &self->volumes},
                 {COM_ICRYPTO_GET_TEXT_PASSWORD, &self->passwords}};
    for (gsize i = 0; i < G_N_ELEMENTS(known); i++) {
        ComGuid guid = ds_com_guid(known[i].interface);
        if (memcmp(interface, &guid, sizeof guid) == 0) {
            *found = &known[i].callback->object;
            return COM_OK;
        }
    }
    return ds_com_query_nothing(object, interface, found);
}

static ComResult ignore_counts(Callback *callback, const guint64 *files, const guint64 *bytes)
{
    return COM_OK;
}

static ComResult ignore_total(Callback *callback, guint64 total)
{
    return COM_OK;
}

static ComResult ignore_mode(Callback *callback, gint32 mode)
{
    return COM_OK;
}

static ComResult note_progress(Callback *callback, const guint64 *done)
{
    return callback->owner->stopping ? COM_ABORT : COM_OK;
}

static ComResult tell_volume_property(Callback *callback, guint32 property, ComValue *value)
{
    g_autofree char *name = g_path_get_basename(callback->owner->input->name);
    *value = property == PROPERTY_NAME ? (ComValue){COM_STRING, .string = ds_com_string_new(name)} : (ComValue){0};
    return COM_OK;
}

static ComResult open_volume(Callback *callback, const guint32 *wide_name, ComObject **stream)
{
    SevenZip *self = callback->owner;
    g_autofree char *name = g_ucs4_to_utf8(wide_name, -1, NULL, NULL, NULL);
    gboolean possible = name && self->handler != DS_SEVEN_ZIP_ZIP;
    DsSource *volume = possible ? self->input->open_sibling(self->input, name) : NULL;
    *stream = volume ? ds_com_new_stream(volume) : NULL;
    if (!volume && self->handler != DS_SEVEN_ZIP_ZIP && !self->backend.missing_part)
        self->backend.missing_part = g_steal_pointer(&name);
    return volume ? COM_OK : COM_FALSE;
}

static ComResult tell_password(Callback *callback, guint32 **password)
{
    SevenZip *self = callback->owner;
    self->password_asked = TRUE;
    *password = self->password ? ds_com_string_new(self->password) : NULL;
    return self->password ? COM_OK : COM_ABORT;
}

static ComResult begin_member(Callback *callback, guint32 index, ComObject **stream, gint32 mode)
{
    SevenZip *self = callback->owner;
    self->current = index;
    *stream = index == self->wanted ? &self->output.object : NULL;
    return note_progress(callback, NULL);
}

static ComResult write_member(Callback *callback, const void *data, guint32 size, guint32 *done)
{
    SevenZip *self = callback->owner;
    if (done)
        *done = size;
    if (self->current == self->wanted && !self->stopping) {
        self->chunk = data;
        self->chunk_size = size;
        take_turns(self, FALSE);
    }
    return note_progress(callback, NULL);
}

static ComResult end_member(Callback *callback, gint32 result)
{
    SevenZip *self = callback->owner;
    if (self->current == self->wanted && !self->stopping) {
        self->result = result;
        take_turns(self, FALSE);
    }
    return note_progress(callback, NULL);
}

typedef void (*Method)(void);

static void set_callbacks(SevenZip *self)
{
    typedef struct {
        ComUnknown unknown;
        Method own[5];
    } Methods;
#define METHODS(...)                                          \
    {                                                         \
        {query_callback, ds_com_uncounted, ds_com_uncounted}, \
        {                                                     \
            __VA_ARGS__                                       \
        }                                                     \
    }
    static const Methods opening = METHODS((Method)ignore_counts, (Method)ignore_counts);
    static const Methods volumes = METHODS((Method)tell_volume_property, (Method)open_volume);
    static const Methods passwords = METHODS((Method)tell_password);
    static const Methods extracting = METHODS((Method)ignore_total, (Method)note_progress, (Method)begin_member,
                                              (Method)ignore_mode, (Method)end_member);
    static const Methods output = METHODS((Method)write_member);
#undef METHODS
    self->opening = (Callback){{&opening.unknown}, self};
    self->volumes = (Callback){{&volumes.unknown}, self};
    self->passwords = (Callback){{&passwords.unknown}, self};
    self->extracting = (Callback){{&extracting.unknown}, self};
    self->output = (Callback){{&output.unknown}, self};
}

static ComValue item_value(const SevenZip *self, guint32 index, guint32 property)
{
    ComValue value = {0};
    self->methods->item_property(self->archive, index, property, &value);
    return value;
}

static ComValue archive_value(const SevenZip *self, guint32 property)
{
    ComValue value = {0};
    self->methods->property(self->archive, property, &value);
    return value;
}

static gpointer run_extractor(gpointer data)
{
    SevenZip *self = data;
    g_mutex_lock(&self->lock);
    while (!self->extractor_runs)
        g_cond_wait(&self->turn_changed, &self->lock);
    g_mutex_unlock(&self->lock);
    self->status = self->methods->extract(self->archive, (guint32 *)self->indices->data, self->indices->len, FALSE,
                                          &self->extracting.object);
    g_mutex_lock(&self->lock);
    self->ended = TRUE;
    g_cond_signal(&self->turn_changed);
    g_mutex_unlock(&self->lock);
    return NULL;
}

static void stop_extractor(SevenZip *self)
{
    if (!self->thread)
        return;
    self->stopping = TRUE;
    take_turns(self, TRUE);
    g_thread_join(g_steal_pointer(&self->thread));
    self->stopping = self->ended = self->extractor_runs = FALSE;
}

/* The members after this one in its solid block are asked for too, so that going on to them decodes nothing twice. */
static void start_extractor(SevenZip *self, guint32 index)
{
    stop_extractor(self);
    g_array_set_size(self->indices, 0);
    guint32 block = item_value(self, index, PROPERTY_BLOCK).number32;
    guint32 end = self->backend.reader.forward_only ? self->backend.reader.extent : index + 1;
    for (guint32 next = index; next < end; next++) {
        ComValue other = item_value(self, next, PROPERTY_BLOCK);
        if (other.type != COM_EMPTY && other.number32 != block)
            break;
        g_array_append_val(self->indices, next);
    }
    self->thread = g_thread_new("7-Zip", run_extractor, self);
}

static void go_to(SevenZip *self, guint32 index)
{
    if (!self->thread || self->ended || index <= self->wanted ||
        index > g_array_index(self->indices, guint32, self->indices->len - 1))
        start_extractor(self, index);
    self->wanted = index;
    self->chunk_size = 0;
    self->result = RESULT_PENDING;
}

static gboolean fail(const SevenZip *self, GError **error)
{
    gboolean rar = self->handler == DS_SEVEN_ZIP_RAR || self->handler == DS_SEVEN_ZIP_RAR5;
    if (self->result == RESULT_UNSUPPORTED_METHOD && rar)
        return ds_fail_cause(error, DS_CAUSE_MISSING_TOOL,
                             "this kind of RAR needs 7-Zip's RAR codec; install p7zip-rar or 7zip-rar, from non-free");
    if (self->result == RESULT_UNSUPPORTED_METHOD)
        return ds_fail_cause(error, DS_CAUSE_UNSUPPORTED, "its compression method is not supported");
    if (self->status == COM_OUT_OF_MEMORY)
        return ds_fail_cause(error, DS_CAUSE_MEMORY, "unpacking it needs more memory than a worker has");
    if (self->backend.missing_part)
        return ds_fail_missing_part(error, self->backend.missing_part);
    return ds_fail_cause(error, DS_CAUSE_DAMAGED, "the archive is damaged or cut short");
}

static gssize read_member(gpointer state, void *buffer, gsize size, GError **error)
{
    SevenZip *self = state;
    while (!self->chunk_size && self->result == RESULT_PENDING && !self->ended)
        take_turns(self, TRUE);
    if (!self->chunk_size)
        return self->result == RESULT_OK || self->result == RESULT_DATA_AFTER_END || fail(self, error) ? 0 : -1;
    size = MIN(size, self->chunk_size);
    memcpy(buffer, self->chunk, size);
    self->chunk += size;
    self->chunk_size -= size;
    return (gssize)size;
}

/* A 7z does not tell a wrong password. Noise does not decompress for long, but stored data shows nothing before its
 * checksum. */
static gboolean try_password(SevenZip *self, guint32 index, const char *password, GError **error)
{
    stop_extractor(self);
    self->password = password;
    gboolean is_stored =
        item_value(self, index, PROPERTY_PACKED_SIZE).number >= item_value(self, index, PROPERTY_SIZE).number;
    go_to(self, index);
    char buffer[16 << 10];
    gssize got = 1;
    for (gsize done = 0; got > 0 && (is_stored || done < PASSWORD_TRIAL_SIZE); done += got)
        got = read_member(self, buffer, sizeof buffer, error);
    return got >= 0;
}

/* The one that opened an earlier member comes first. FALSE without an error if none fits. */
static gboolean find_password(SevenZip *self, guint32 index, GError **error)
{
    const char *likely = self->password;
    if (likely && try_password(self, index, likely, NULL))
        return TRUE;
    for (GStrv password = self->input->options->passwords; *password; password++) {
        g_autoptr(GError) failure = NULL;
        if (try_password(self, index, *password, &failure))
            return TRUE;
        if (ds_cause_of(failure) != DS_CAUSE_DAMAGED) {
            g_propagate_error(error, g_steal_pointer(&failure));
            break;
        }
    }
    stop_extractor(self);
    self->password = likely;
    return FALSE;
}

/* Members that were added later may have another password, but those of one solid block share theirs. */
static gboolean unlock_block(SevenZip *self, guint32 index, GError **error)
{
    ComValue stated = item_value(self, index, PROPERTY_BLOCK);
    gint64 block = stated.type != COM_EMPTY ? stated.number32 : self->backend.reader.forward_only ? 0 : index;
    if (block != self->tried_block) {
        GError *failure = NULL;
        self->block_opens = find_password(self, index, &failure);
        self->tried_block = failure ? -1 : block;
        if (failure) {
            g_propagate_error(error, failure);
            return FALSE;
        }
    }
    return self->block_opens || ds_member_fail_locked(self->input, error);
}

static DsStream *open_member(DsBackend *backend, guint64 index, GError **error)
{
    SevenZip *self = (SevenZip *)backend;
    if (index >= backend->reader.extent) {
        fail(self, error);
        return NULL;
    }
    ComValue size = item_value(self, index, PROPERTY_SIZE);
    if (size.type != COM_EMPTY && !size.number) {
        g_autoptr(GBytes) nothing = g_bytes_new(NULL, 0);
        return ds_stream_new_bytes(nothing);
    }
    if (item_value(self, index, PROPERTY_ENCRYPTED).truth && !self->has_one_password &&
        !unlock_block(self, index, error))
        return NULL;
    go_to(self, index);
    return ds_stream_new(read_member, self, NULL);
}

static gboolean next_member(DsBackend *backend, guint64 from, DsChild *child, GError **error)
{
    SevenZip *self = (SevenZip *)backend;
    while (from < backend->reader.extent && item_value(self, from, PROPERTY_IS_FOLDER).truth)
        from++;
    if (from >= backend->reader.extent) {
        self->result = RESULT_DATA_ERROR;
        return archive_value(self, PROPERTY_ERROR_FLAGS).number32 && fail(self, error);
    }
    ComValue path = item_value(self, from, PROPERTY_PATH);
    g_autofree char *stored = ds_com_take_string(&path);
    g_autofree char *name = stored ? ds_member_name(stored, strlen(stored), NULL) : NULL;
    guint64 ticks = item_value(self, from, PROPERTY_MODIFIED).number;
    child->position = from;
    ds_member_describe(child, name, ticks ? (gint64)(ticks / 10000000) - 11644473600 : 0);
    return TRUE;
}

static void free_seven_zip(DsBackend *backend)
{
    g_autofree SevenZip *self = (SevenZip *)backend;
    stop_extractor(self);
    self->methods->close(self->archive);
    self->methods->unknown.unref(self->archive);
    g_array_unref(self->indices);
    g_mutex_clear(&self->lock);
    g_cond_clear(&self->turn_changed);
}

static gboolean open_with(SevenZip *self, DsSource *source, const char *password)
{
    static const guint64 latest_start = 4 << 20; /* after a program that unpacks it */
    self->password = password;
    self->methods->close(self->archive);
    ComObject *stream = ds_com_new_stream(ds_source_ref(source));
    self->status = self->methods->open(self->archive, stream, &latest_start, &self->opening.object);
    stream->methods->unref(stream);
    guint32 count = 0;
    self->methods->count(self->archive, &count);
    self->backend.reader.extent = count;
    return self->status == COM_OK && (count || !self->password_asked);
}

DsBackend *ds_seven_zip_open(DsInput *input, DsSource *source, DsSevenZipHandler handler, GError **error)
{
    ComObject *archive = ds_com_new_archive(handler);
    if (!archive) {
        ds_fail_cause(error, DS_CAUSE_MISSING_TOOL, "it needs 7-Zip 23 or later; install p7zip-full or 7zip");
        return NULL;
    }
    SevenZip *self = g_new(SevenZip, 1);
    *self = (SevenZip){{{0}, next_member, open_member, free_seven_zip},
                       input,
                       handler,
                       archive,
                       (const ComInArchive *)archive->methods,
                       .indices = g_array_new(FALSE, FALSE, sizeof(guint32))};
    g_mutex_init(&self->lock);
    g_cond_init(&self->turn_changed);
    set_callbacks(self);

    gboolean opened = open_with(self, source, NULL);
    for (GStrv password = input->options->passwords; !opened && self->password_asked && *password; password++)
        opened = open_with(self, source, *password);
    if (!opened) {
        if (self->password_asked)
            ds_member_fail_locked(input, error);
        else
            fail(self, error);
        ds_backend_close(&self->backend.reader);
        return NULL;
    }
    self->has_one_password = self->password_asked;
    self->tried_block = -1;
    self->backend.reader.forward_only = archive_value(self, PROPERTY_SOLID).truth || handler == DS_SEVEN_ZIP_CHM;
    return &self->backend;
}
