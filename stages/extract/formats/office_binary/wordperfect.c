#include "stages/extract/formats/office_binary/wordperfect.h"

#include "stages/extract/formats/office_binary/records.h"

#define VERSION_6 2
#define HEADER_SIZE 16
#define INDEX_SIZE 14

/* The codes of the document area. Those below the first group are characters, or functions of one byte. */
enum {
    SOFT_SPACE = 0x80,
    HARD_HYPHEN = 0x84,
    HARD_END_OF_LINE = 0xcc,
    FIRST_GROUP = 0xd0, /* the group of line ends. Each group states its size */
    EXTENDED_CHARACTER = 0xf0,
    UNDO = 0xf1,
};

enum {
    UNDO_DELETION_START,
    UNDO_DELETION_END,
};

static gboolean is_plain_version_6(DsCursor file)
{
    gboolean is_encrypted = ds_u16_at(file, 12) != 0;
    return ds_cursor_match(&file, "\xffWPC", 4) && ds_u8_at(file, 10) == VERSION_6 && !is_encrypted;
}

/* The first index counts them all. Each of the others gives the size and place of a packet, such as a font or a note.
 */
GBytes *ds_wordperfect_mend(GBytes *file)
{
    DsCursor whole = ds_cursor_of(file), indexes = whole;
    if (!is_plain_version_6(whole))
        return NULL;
    ds_cursor_seek(&indexes, MAX(ds_u16_at(whole, 14), HEADER_SIZE));
    guint8 *copy = NULL;
    for (guint count = ds_u16_at(ds_cursor_sub(&indexes, INDEX_SIZE), 2); count > 1; count--) {
        DsCursor index = ds_cursor_sub(&indexes, INDEX_SIZE);
        if (ds_u32_at(index, 6) <= whole.size)
            continue;
        copy = copy ? copy : g_memdup2(whole.data, whole.size);
        memset(copy + (index.data - whole.data), 0, index.size);
    }
    return copy ? g_bytes_new_take(copy, whole.size) : NULL;
}

static DsCursor take_code(DsCursor *area)
{
    static const guint8 fixed_sizes[] = {4, 5, 3, 3, 3, 3, 4, 4, 4, 5, 5, 6, 6, 8, 8, 1};
    guint code = ds_u8_at(*area, area->offset);
    if (code >= EXTENDED_CHARACTER)
        return ds_cursor_sub(area, fixed_sizes[code - EXTENDED_CHARACTER]);
    return ds_cursor_sub(area, code < FIRST_GROUP ? 1 : MAX(ds_u16_at(*area, area->offset + 2), 1));
}

GBytes *ds_wordperfect_deletions(GBytes *file)
{
    DsCursor area = ds_cursor_of(file);
    if (!is_plain_version_6(area) || !ds_cursor_seek(&area, ds_u32_at(area, 4)))
        return NULL;
    gsize prefix_size = area.offset;
    g_autoptr(GString) copy = g_string_new_len((const char *)area.data, (gssize)prefix_size);
    for (gboolean deleted = FALSE; ds_cursor_left(&area);) {
        DsCursor code = take_code(&area);
        guint kind = ds_u8_at(code, 0);
        if (kind == UNDO && ds_u8_at(code, 1) <= UNDO_DELETION_END) {
            deleted = ds_u8_at(code, 1) == UNDO_DELETION_START;
            g_string_append_c(copy, (char)HARD_END_OF_LINE);
        } else if (deleted && (kind <= HARD_HYPHEN || kind == EXTENDED_CHARACTER)) {
            g_string_append_len(copy, (const char *)code.data, (gssize)code.size);
        } else if (deleted && kind <= FIRST_GROUP) {
            g_string_append_c(copy, (char)SOFT_SPACE);
        }
    }
    return copy->len > prefix_size ? g_string_free_to_bytes(g_steal_pointer(&copy)) : NULL;
}
