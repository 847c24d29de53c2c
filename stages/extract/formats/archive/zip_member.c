/* The bytes of a zip's member. */
#include <libdeflate.h>

#include "stages/extract/formats/archive/backend.h"
#include "stages/extract/formats/archive/decoder.h"
#include "stages/extract/formats/archive/joined.h"
#include "stages/extract/formats/archive/member.h"
#include "stages/extract/formats/archive/zip_private.h"
#include "stages/extract/formats/plain/charset.h"

/* 4.4.5 */
enum {
    METHOD_STORED = 0,
    METHOD_DEFLATE = 8,
    METHOD_BZIP2 = 12,
    METHOD_ZSTD = 93,
    METHOD_XZ = 95,
};

enum {
    LARGEST_INFLATED_AT_ONCE = 4 << 20,
    LARGEST_CHECKED_AT_ONCE = 64 << 20,
    PASSWORD_TRIAL_SIZE = 1 << 20,
};

typedef struct {
    DsStream *bytes;
    guint32 crc, expected;
} Checked;

static gssize read_checked(gpointer state, void *buffer, gsize size, GError **error)
{
    Checked *self = state;
    gssize got = ds_stream_read(self->bytes, buffer, size, error);
    if (got > 0)
        self->crc = libdeflate_crc32(self->crc, buffer, got);
    if (got || self->crc == self->expected)
        return got;
    ds_fail_cause(error, DS_CAUSE_DAMAGED, "its checksum is wrong");
    return -1;
}

static void free_checked(gpointer state)
{
    g_autofree Checked *self = state;
    ds_stream_free(self->bytes);
}

static DsStream *checked(DsStream *bytes, const DsZipEntry *entry)
{
    if (!bytes || !entry->has_crc)
        return bytes;
    Checked *self = g_new(Checked, 1);
    *self = (Checked){bytes, 0, entry->crc};
    return ds_stream_new(read_checked, self, free_checked);
}

typedef struct {
    DsStream *bytes;
    guint64 left;
} Counted;

static gssize read_counted(gpointer state, void *buffer, gsize size, GError **error)
{
    Counted *self = state;
    gssize got = self->left ? ds_stream_read(self->bytes, buffer, MIN(size, self->left), error) : 0;
    self->left -= MAX(got, 0);
    return got;
}

static void free_counted(gpointer state)
{
    g_autofree Counted *self = state;
    ds_stream_free(self->bytes);
}

static void append_number(GByteArray *bytes, guint64 number, guint size)
{
    number = GUINT64_TO_LE(number);
    g_byte_array_append(bytes, (const guint8 *)&number, size);
}

/* 4.3.7, with a name of one letter and the sizes in a Zip64 field. */
static DsSource *make_local_header(const DsZipEntry *entry, guint64 stored_size)
{
    const guint64 fields[][2] = {
        {45, 2},
        {entry->flags & ZIP_FLAG_METHOD_OPTIONS, 2},
        {entry->method, 2},
        {0, 4},
        {entry->crc, 4},
        {G_MAXUINT64, 8},
        {1, 2},
        {20, 2},
        {'a', 1},
        {ZIP_EXTRA_ZIP64, 2},
        {16, 2},
        {entry->size, 8},
        {stored_size, 8},
    };
    GByteArray *header = g_byte_array_append(g_byte_array_new(), (const guint8 *)ZIP_LOCAL_HEADER, 4);
    for (gsize i = 0; i < G_N_ELEMENTS(fields); i++)
        append_number(header, fields[i][0], fields[i][1]);
    g_autoptr(GBytes) bytes = g_byte_array_free_to_bytes(header);
    return ds_source_new_bytes(bytes);
}

/* Deflate64, LZMA, PPMd and the oldest methods. 7-Zip gets a zip of this member alone, so that it need not hold the
 * directory, and is not asked past the last byte, since the checksum is ours to judge. */
static DsStream *decode_with_seven_zip(DsZip *zip, const DsZipEntry *entry, DsStream *coded, GError **error)
{
    DsSource *data = zip->input->spool(zip->input, coded, error);
    if (!data)
        return NULL;
    g_autoptr(DsSource) alone = ds_joined_new();
    ds_joined_add(alone, make_local_header(entry, data->size));
    ds_joined_add(alone, data);
    Counted member = {ds_backend_first(ds_seven_zip_open(zip->input, alone, DS_SEVEN_ZIP_ZIP, error), error),
                      entry->size};
    return member.bytes ? ds_stream_new(read_counted, g_memdup2(&member, sizeof member), free_counted) : NULL;
}

/* Takes `coded`. */
static DsStream *decode(DsZip *zip, const DsZipEntry *entry, DsStream *coded, GError **error)
{
    switch (entry->method) {
    case METHOD_STORED:
        return coded;
    case METHOD_DEFLATE:
        return ds_decoder_new(DS_CODEC_DEFLATE, coded);
    case METHOD_BZIP2:
        return ds_decoder_new(DS_CODEC_BZIP2, coded);
    case METHOD_ZSTD:
        return ds_decoder_new(DS_CODEC_ZSTD, coded);
    case METHOD_XZ:
        return ds_decoder_new(DS_CODEC_XZ, coded);
    default:
        return decode_with_seven_zip(zip, entry, coded, error);
    }
}

static DsStream *open_with(DsZip *zip, const DsZipEntry *entry, DsSource *data, const char *password, GError **error)
{
    DsStream *decrypted = ds_zip_decrypt(data, entry, password);
    return decrypted ? checked(decode(zip, entry, decrypted, error), entry) : NULL;
}

/* One wrong password in 256 passes the traditional cipher's check, so a new one is tried on the data. Noise does not
 * decompress for long, but stored data shows nothing before its checksum. */
static gboolean survives_trial(DsStream *stream, const DsZipEntry *entry)
{
    char buffer[16 << 10];
    gssize got = 1;
    for (guint64 done = 0; got > 0 && (entry->method == METHOD_STORED || done < PASSWORD_TRIAL_SIZE); done += got)
        got = ds_stream_read(stream, buffer, sizeof buffer, NULL);
    return got >= 0;
}

/* The passwords, and those beyond ASCII in the code pages that archivers on Windows hash them in. */
static GPtrArray *password_spellings(const DsZip *zip)
{
    static const guint code_pages[] = {850, 866, 1252, 1251, 936, 932};
    GPtrArray *spellings = g_ptr_array_new_with_free_func(g_free);
    for (GStrv password = zip->input->options->passwords; *password; password++) {
        g_ptr_array_add(spellings, g_strdup(*password));
        for (guint i = 0; i < G_N_ELEMENTS(code_pages) && !g_str_is_ascii(*password); i++) {
            char *spelling =
                g_convert(*password, -1, ds_charset_from_code_page(code_pages[i]), DS_UTF8, NULL, NULL, NULL);
            if (spelling)
                g_ptr_array_add(spellings, spelling);
        }
    }
    return spellings;
}

static gboolean try_password(DsZip *zip, const DsZipEntry *entry, DsSource *data, const char *password, GError **error)
{
    g_autoptr(DsStream) trial = open_with(zip, entry, data, password, error);
    return trial && survives_trial(trial, entry);
}

static DsStream *open_encrypted(DsZip *zip, const DsZipEntry *entry, DsSource *data, GError **error)
{
    if (entry->flags & ZIP_FLAG_STRONG_ENCRYPTION) {
        ds_fail_cause(error, DS_CAUSE_UNSUPPORTED, "it is encrypted with PKWARE's SecureZIP, which is not supported");
        return NULL;
    }
    /* The password that opened another member comes first, and deserves belief even if this member is damaged. */
    g_autoptr(GError) failure = NULL;
    DsStream *likely = zip->proven_password ? open_with(zip, entry, data, zip->proven_password, NULL) : NULL;
    if (likely && (entry->aes_strength || try_password(zip, entry, data, zip->proven_password, NULL)))
        return likely;
    g_autoptr(GPtrArray) spellings = password_spellings(zip);
    for (guint i = 0; i < spellings->len && !failure; i++) {
        if (try_password(zip, entry, data, spellings->pdata[i], &failure)) {
            ds_stream_free(likely);
            g_free(zip->proven_password);
            zip->proven_password = g_ptr_array_steal_index(spellings, i);
            return open_with(zip, entry, data, zip->proven_password, error);
        }
    }
    if (!likely && failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    else if (!likely)
        ds_member_fail_locked(zip->input, error);
    return likely;
}

/* The fast way, for a sound member that fits in memory. NULL leaves it to a stream, which tells what is wrong. */
static GBytes *read_at_once(DsZip *zip, const DsZipEntry *entry, DsSource *data)
{
    g_autoptr(GBytes) bytes = NULL;
    if (entry->method == METHOD_STORED && data->size <= LARGEST_CHECKED_AT_ONCE) {
        bytes = ds_source_bytes(data);
    } else if (entry->method == METHOD_DEFLATE && MAX(entry->size, data->size) <= LARGEST_INFLATED_AT_ONCE) {
        if (!zip->inflater && !(zip->inflater = libdeflate_alloc_decompressor()))
            return NULL;
        g_autoptr(GBytes) coded = ds_source_bytes(data);
        DsCursor in = ds_cursor_of(coded);
        void *out = g_malloc(entry->size + 1);
        bytes = g_bytes_new_take(out, entry->size);
        if (libdeflate_deflate_decompress(zip->inflater, in.data, in.size, out, entry->size, NULL) !=
            LIBDEFLATE_SUCCESS)
            return NULL;
    }
    DsCursor read = ds_cursor_of(bytes);
    return bytes && libdeflate_crc32(0, read.data, read.size) == entry->crc ? g_steal_pointer(&bytes) : NULL;
}

static gboolean find_data(DsZip *zip, const DsZipEntry *entry, guint64 *start, GError **error)
{
    guint8 bytes[ZIP_LOCAL_HEADER_SIZE];
    DsCursor header = ds_cursor(bytes, ds_source_read(zip->source, bytes, sizeof bytes, entry->header_offset));
    gboolean found = ds_cursor_match(&header, ZIP_LOCAL_HEADER, 4);
    ds_cursor_seek(&header, 26);
    *start = entry->header_offset + sizeof bytes + ds_cursor_u16(&header);
    *start += ds_cursor_u16(&header);
    guint64 size = *start - entry->header_offset + MIN(entry->stored_size, zip->source->size);
    const char *missing = ds_zip_missing_disk(zip, entry->header_offset, size);
    if (missing)
        return ds_fail_cause(error, DS_CAUSE_MISSING_PART, "it lies in the archive's part %s, which is missing",
                             missing);
    if (entry->overlaps)
        return ds_fail_cause(error, DS_CAUSE_EXPANSION, "it shares its bytes with other members, as in a zip bomb");
    return found || ds_fail_cause(error, DS_CAUSE_DAMAGED, "its header in the zip is damaged");
}

DsStream *ds_zip_open(DsZip *zip, const DsZipEntry *entry, GError **error)
{
    guint64 start;
    if (!find_data(zip, entry, &start, error))
        return NULL;
    g_autoptr(DsSource) data = ds_source_new_range(zip->source, start, entry->stored_size);
    if (entry->flags & ZIP_FLAG_ENCRYPTED)
        return open_encrypted(zip, entry, data, error);
    if (!entry->stored_size && !entry->size)
        return ds_stream_new_range(data, 0, 0);
    g_autoptr(GBytes) bytes = read_at_once(zip, entry, data);
    if (bytes)
        return ds_stream_new_bytes(bytes);
    DsStream *coded = ds_member_stream(zip->source, start, entry->stored_size);
    /* A large container is opened again by each job that shares it, so only the pass that hashes it checks it. */
    if (entry->method == METHOD_STORED && data->size > LARGEST_CHECKED_AT_ONCE && data->size == entry->stored_size &&
        entry->has_crc)
        return ds_stream_checking(checked(coded, entry), data);
    return checked(decode(zip, entry, coded, error), entry);
}

GBytes *ds_zip_read(DsZip *zip, const DsZipEntry *entry, gsize limit, GError **error)
{
    g_autoptr(DsStream) stream = ds_zip_open(zip, entry, error);
    return stream ? ds_stream_read_all(stream, limit, error) : NULL;
}
