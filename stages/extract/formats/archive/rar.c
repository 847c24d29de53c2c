/* RAR 4 and 5. Their headers tell which library can read them, and whether more volumes follow. */
#include "stages/extract/formats/archive/rar.h"

#include "stages/extract/cursor.h"
#include "stages/extract/formats/archive/backend.h"
#include "stages/extract/formats/archive/formats.h"
#include "stages/extract/formats/archive/joined.h"

enum {
    BLOCK_PEEK_SIZE = 64
};

typedef struct {
    gboolean continues;       /* in another volume */
    gboolean needs_seven_zip; /* encrypted, or packed in a way that libarchive lacks */
} Survey;

/* Returns the size of the block with its data, or 0 if no other can be read. */
static guint64 read_rar4_block(DsCursor block, Survey *survey)
{
    enum {
        MAIN = 0x73,
        MEMBER = 0x74,
        END = 0x7B,
        MAIN_SOLID = 0x08,
        MAIN_ENCRYPTED = 0x80,
        MEMBER_CONTINUES = 0x02,
        MEMBER_ENCRYPTED = 0x04,
        MEMBER_LARGE = 0x100,
        HAS_DATA = 0x8000,
        STORED = 0x30,
        OLDEST_IN_LIBARCHIVE = 29,
    };
    ds_cursor_skip(&block, 2);
    guint type = ds_cursor_u8(&block), flags = ds_cursor_u16(&block);
    guint64 size = ds_cursor_u16(&block);
    if (size < 7)
        return 0;
    size += flags & HAS_DATA || type == MEMBER ? ds_cursor_u32(&block) : 0;
    if (type == MAIN) {
        survey->needs_seven_zip = (flags & (MAIN_SOLID | MAIN_ENCRYPTED)) != 0;
        return flags & MAIN_ENCRYPTED ? 0 : size;
    }
    if (type == MEMBER) {
        ds_cursor_skip(&block, 13);
        guint version = ds_cursor_u8(&block), method = ds_cursor_u8(&block);
        ds_cursor_skip(&block, 6);
        size += flags & MEMBER_LARGE ? (guint64)ds_cursor_u32(&block) << 32 : 0;
        survey->needs_seven_zip |= flags & MEMBER_ENCRYPTED || (method != STORED && version < OLDEST_IN_LIBARCHIVE);
        survey->continues = (flags & MEMBER_CONTINUES) != 0;
    }
    survey->continues |= type == END && flags & 1;
    return type == END ? 0 : size;
}

static guint64 read_vint(DsCursor *cursor)
{
    guint64 value = 0;
    guint8 byte = 0x80;
    for (guint shift = 0; byte & 0x80 && shift < 64; shift += 7) {
        byte = ds_cursor_u8(cursor);
        value |= (guint64)(byte & 0x7F) << shift;
    }
    return value;
}

static gboolean has_encryption_record(DsCursor records)
{
    while (ds_cursor_left(&records)) {
        DsCursor record = ds_cursor_sub(&records, read_vint(&records));
        if (read_vint(&record) == 1)
            return TRUE;
    }
    return FALSE;
}

/* "RAR 5.0 archive format": general archive block format. */
static guint64 read_rar5_block(DsCursor block, DsSource *source, guint64 offset, Survey *survey)
{
    enum {
        MEMBER = 2,
        ENCRYPTION = 4,
        END = 5,
        HAS_EXTRA = 0x01,
        HAS_DATA = 0x02,
        CONTINUES = 0x10,
        LARGEST_HEADER = 2 << 20,
    };
    ds_cursor_skip(&block, 4);
    guint64 size = read_vint(&block);
    if (!size || size > LARGEST_HEADER)
        return 0;
    size += block.offset;
    guint64 type = read_vint(&block), flags = read_vint(&block);
    guint64 extra_size = flags & HAS_EXTRA ? read_vint(&block) : 0,
            data_size = flags & HAS_DATA ? read_vint(&block) : 0;
    if (type == MEMBER && extra_size < size) {
        g_autoptr(GBytes) extra = ds_source_slice(source, offset + size - extra_size, extra_size);
        survey->needs_seven_zip |= has_encryption_record(ds_cursor_of(extra));
        survey->continues = (flags & CONTINUES) != 0;
    }
    survey->needs_seven_zip |= type == ENCRYPTION;
    survey->continues |= type == END && read_vint(&block) & 1;
    return type == END || type == ENCRYPTION ? 0 : size + MIN(data_size, source->size);
}

static Survey survey_volume(DsSource *source, gboolean version5)
{
    Survey survey = {0};
    guint8 bytes[BLOCK_PEEK_SIZE];
    guint64 size = 1;
    for (guint64 offset = version5 ? 8 : 7; size && offset < source->size; offset += MIN(size, source->size)) {
        DsCursor block = ds_cursor(bytes, ds_source_read(source, bytes, sizeof bytes, offset));
        size = version5 ? read_rar5_block(block, source, offset, &survey) : read_rar4_block(block, &survey);
    }
    return survey;
}

static gboolean is_version5(const DsInput *input)
{
    return ds_input_has(input, 0, DS_RAR5_SIGNATURE, 8);
}

static const char *probe_rar(DsInput *input)
{
    return is_version5(input) || ds_input_has(input, 0, DS_RAR4_SIGNATURE, 7) ? "application/x-rar-compressed" : NULL;
}

/* Volumes are NAME.part1.rar, NAME.part2.rar and so on, or NAME.rar, NAME.r00 and so on. `index` is from 0, and `own`
 * gets that of `name` itself. */
static char *volume_name(const char *path, guint index, guint *own)
{
    g_autofree char *name = g_path_get_basename(path);
    const char *extension = strrchr(name, '.'), *digits = extension;
    *own = 0;
    if (!extension || strlen(extension) != 4)
        return g_strdup_printf("%s.r%02u", name, index - 1);
    while (digits > name && g_ascii_isdigit(digits[-1]))
        digits--;
    if (digits < extension && digits - name >= 4 && g_ascii_strncasecmp(digits - 4, "part", 4) == 0) {
        *own = MAX(g_ascii_strtoull(digits, NULL, 10), 1) - 1;
        return g_strdup_printf("%.*s%0*u%s", (int)(digits - name), name, (int)(extension - digits), index + 1,
                               extension);
    }
    gboolean upper = g_ascii_isupper(extension[1]);
    if (g_ascii_isdigit(extension[2]) && g_ascii_tolower(extension[1]) >= 'r')
        *own = (g_ascii_tolower(extension[1]) - 'r') * 100 + g_ascii_strtoull(extension + 2, NULL, 10) + 1;
    int stem = (int)(extension - name);
    return index
               ? g_strdup_printf("%.*s.%c%02u", stem, name, (upper ? 'R' : 'r') + (index - 1) / 100, (index - 1) % 100)
               : g_strdup_printf("%.*s.%s", stem, name, upper ? "RAR" : "rar");
}

/* The main header's flag, which a file that is only named like a volume lacks. */
static gboolean is_volume(const DsInput *input)
{
    DsCursor header = ds_cursor(input->head, input->head_size);
    if (!is_version5(input))
        return ds_cursor_seek(&header, 10) && ds_cursor_u16(&header) & 1;
    ds_cursor_seek(&header, 12);
    read_vint(&header);
    gboolean encrypted = read_vint(&header) == 4;
    if (read_vint(&header) & 1)
        read_vint(&header);
    return encrypted || read_vint(&header) & 1;
}

char *ds_rar_first_volume(DsInput *input)
{
    if (!probe_rar(input) || !is_volume(input))
        return NULL;
    guint own;
    g_autofree char *first = volume_name(input->name, 0, &own);
    return own ? g_steal_pointer(&first) : NULL;
}

static DsReader *open_rar(DsInput *input, const char *type, GError **error)
{
    gboolean version5 = is_version5(input);
    g_autoptr(DsSource) volumes = ds_joined_new();
    g_autofree char *name = NULL;
    DsSource *volume = ds_source_ref(input->source);
    for (guint index = 1, own; volume; index++) {
        ds_joined_add(volumes, volume);
        Survey survey = survey_volume(volume, version5);
        if (survey.needs_seven_zip)
            return (DsReader *)ds_seven_zip_open(input, input->source, version5 ? DS_SEVEN_ZIP_RAR5 : DS_SEVEN_ZIP_RAR,
                                                 error);
        g_free(name);
        name = survey.continues ? volume_name(input->name, index, &own) : NULL;
        volume = name ? input->open_sibling(input, name) : NULL;
    }
    DsBackend *backend = ds_libarchive_open(volumes, FALSE);
    backend->missing_part = g_steal_pointer(&name);
    return &backend->reader;
}

const DsFormat ds_rar_format = {.name = "rar", .probe = probe_rar, .open = open_rar, DS_BACKEND_VERBS};
