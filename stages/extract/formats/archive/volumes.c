/* Archives in several files. One of the files reads the whole; the others are volumes, with nothing of their own. */
#include "stages/extract/cursor.h"
#include "stages/extract/formats/archive/backend.h"
#include "stages/extract/formats/archive/formats.h"
#include "stages/extract/formats/archive/joined.h"
#include "stages/extract/formats/archive/member.h"
#include "stages/extract/formats/archive/rar.h"

enum {
    LONGEST_GAP = 20, /* missing parts in a row, past which no later one is looked for */
    TAIL_SIZE = 1024,
};

/* The number of NAME.zip.001 and the like, with the length of NAME.zip; or 0. Other numbered files, such as logs, are
 * each a whole. */
static guint part_number(const char *name, int *stem_size)
{
    static const char *const extensions[] = {".zip", ".7z",  ".rar", ".tar", ".gz",
                                             ".tgz", ".bz2", ".xz",  ".zst", ".iso"};
    const char *dot = strrchr(name, '.');
    gsize digits = dot ? strspn(dot + 1, "0123456789") : 0;
    if (digits < 3 || digits > 4 || dot[1 + digits] || (digits == 4 && dot[1] == '2'))
        return 0;
    *stem_size = (int)(dot - name);
    for (gsize i = 0; i < G_N_ELEMENTS(extensions); i++) {
        gsize size = strlen(extensions[i]);
        if ((gsize)*stem_size >= size && g_ascii_strncasecmp(dot - size, extensions[i], size) == 0)
            return g_ascii_strtoull(dot + 1, NULL, 10);
    }
    return 0;
}

/* The name of the file that reads the whole, if the input is another of its parts; else NULL. */
static char *main_part(DsInput *input)
{
    const char *name = strrchr(input->name, '/') ? strrchr(input->name, '/') + 1 : input->name;
    int stem_size;
    if (part_number(name, &stem_size) > 1)
        return g_strdup_printf("%.*s.001", stem_size, name);
    const char *dot = strrchr(name, '.');
    const char *digits = dot && g_ascii_tolower(dot[1]) == 'z' ? dot + 2 + (dot[2] == 'x') : "";
    if (strlen(digits) >= 2 && !digits[strspn(digits, "0123456789")])
        return g_strdup_printf("%.*s.%s", (int)(dot - name), name,
                               dot[1] == 'Z'   ? "ZIP"
                               : dot[2] == 'x' ? "zipx"
                                               : "zip");
    return ds_rar_first_volume(input);
}

static const char *probe_volume(DsInput *input)
{
    g_autofree char *name = main_part(input);
    return name ? "application/x-archive-volume" : NULL;
}

static DsReader *open_volume(DsInput *input, const char *type, GError **error)
{
    g_autofree char *name = main_part(input);
    g_autoptr(DsSource) source = input->open_sibling(input, name);
    if (!source) {
        ds_fail_missing_part(error, name);
        return NULL;
    }
    return g_new0(DsReader, 1);
}

static void close_volume(DsReader *reader)
{
    g_free(reader);
}

const DsFormat ds_volume_format = {.name = "volume", .probe = probe_volume, .open = open_volume, .close = close_volume};

/* A file that was simply cut into NAME.001, NAME.002 and so on is the one child of the first. */
typedef struct {
    DsBackend backend;
    char *name;
    DsSource *whole;
} Parts;

static const char *probe_parts(DsInput *input)
{
    int stem_size;
    return part_number(input->name, &stem_size) == 1 ? "application/x-split-archive" : NULL;
}

/* The last part is shorter than the others, unless by chance: then the end of the archive itself must show. */
static gboolean seems_whole(const DsInput *input, DsSource *whole)
{
    DsCursor head = ds_cursor(input->head, input->head_size);
    if (ds_cursor_match(&head, DS_SEVEN_Z_SIGNATURE, 6) && ds_cursor_skip(&head, 6)) {
        guint64 header_offset = ds_cursor_u64(&head);
        return 32 + header_offset + ds_cursor_u64(&head) <= whole->size;
    }
    if (whole->size % input->source->size)
        return TRUE;
    guint8 tail[TAIL_SIZE], zeros[TAIL_SIZE] = {0};
    gsize size = ds_source_read(whole, tail, sizeof tail, whole->size - MIN(whole->size, sizeof tail));
    return ds_cursor_match(&head, "PK", 2) ? memmem(tail, size, "PK\5\6", 4) != NULL : memcmp(tail, zeros, size) == 0;
}

static gboolean next_whole(DsBackend *backend, guint64 from, DsChild *child, GError **error)
{
    Parts *self = (Parts *)backend;
    if (from)
        return FALSE;
    child->name = g_strdup(self->name);
    child->stored_size = self->whole->size;
    return TRUE;
}

static DsStream *open_whole(DsBackend *backend, guint64 ordinal, GError **error)
{
    DsSource *whole = ((Parts *)backend)->whole;
    return ds_stream_new_range(whole, 0, whole->size);
}

static void free_parts(DsBackend *backend)
{
    g_autofree Parts *self = (Parts *)backend;
    g_free(self->name);
    ds_source_unref(self->whole);
}

static DsReader *open_parts(DsInput *input, const char *type, GError **error)
{
    Parts *self = g_new(Parts, 1);
    *self = (Parts){{{0}, next_whole, open_whole, free_parts}, g_path_get_basename(input->name), ds_joined_new()};
    char *dot = strrchr(self->name, '.');
    int digits = (int)strlen(dot + 1);
    *dot = '\0';
    ds_joined_add(self->whole, ds_source_ref(input->source));
    guint last = 1, first_missing = 0;
    for (guint number = 2; number <= last + LONGEST_GAP; number++) {
        g_autofree char *name = g_strdup_printf("%s.%0*u", self->name, digits, number);
        DsSource *part = input->open_sibling(input, name);
        if (!part && !first_missing)
            first_missing = number;
        if (part) {
            ds_joined_add_hole(self->whole, (number - last - 1) * input->source->size);
            ds_joined_add(self->whole, part);
            last = number;
        }
    }
    if (first_missing < last || !seems_whole(input, self->whole))
        self->backend.missing_part = g_strdup_printf("%s.%0*u", self->name, digits, first_missing);
    return &self->backend.reader;
}

const DsFormat ds_numbered_parts_format = {.name = "parts", .probe = probe_parts, .open = open_parts, DS_BACKEND_VERBS};
