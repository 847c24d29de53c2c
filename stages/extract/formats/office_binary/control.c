#include "stages/extract/formats/office_binary/control.h"

#include "stages/extract/formats/office_binary/art.h"
#include "stages/extract/formats/office_binary/records.h"

#define CLASS_ID_SIZE 16
#define COMPRESSED 0x80000000U

/* A letter for each bit of the PropMask: the size of its field in the DataBlock, or 'S' for a string that is shown,
 * or 'X' for eight bytes of the ExtraDataBlock. 2.2.1, 2.2.4 and 2.2.5 */
#define COMMAND_BUTTON "444S4X12202"
#define LABEL "444S4X1422222"
#define MORPH_DATA "44441111X2422222111011SS444222004"
#define MORPH_DATA_CLASS(kind) kind "\x1d\xd2\x8b\x42\xec\xce\x11\x9e\x0d\x00\xaa\x00\x60\x02\xf3"

static const struct {
    const char *class_id, *properties;
} classes[] = {
    {"\x40\x32\x05\xd7\x69\xce\xcd\x11\xa7\x77\x00\xdd\x01\x14\x3c\x57", COMMAND_BUTTON},
    {"\x23\x9e\x8c\x97\xb0\xd4\xce\x11\xbf\x2d\x00\xaa\x00\x3f\x40\xd0", LABEL},
    {MORPH_DATA_CLASS("\x10"), MORPH_DATA}, /* TextBox */
    {MORPH_DATA_CLASS("\x20"), MORPH_DATA}, /* ListBox */
    {MORPH_DATA_CLASS("\x30"), MORPH_DATA}, /* ComboBox */
    {MORPH_DATA_CLASS("\x40"), MORPH_DATA}, /* CheckBox */
    {MORPH_DATA_CLASS("\x50"), MORPH_DATA}, /* OptionButton */
    {MORPH_DATA_CLASS("\x60"), MORPH_DATA}, /* ToggleButton */
};

/* A field is aligned to its size. */
static DsCursor take_field(DsCursor *control, gsize size)
{
    ds_cursor_skip(control, size ? (size - control->offset % size) % size : 0);
    return ds_cursor_sub(control, size);
}

static void read_control(DsCursor *stream, const char *properties, DsText *text)
{
    ds_cursor_skip(stream, 2); /* the version */
    DsCursor control = ds_cursor_sub(stream, ds_cursor_u16(stream));
    guint64 mask = strlen(properties) > 32 ? ds_cursor_u64(&control) : ds_cursor_u32(&control);
    guint32 counts[64] = {0};
    for (guint bit = 0; properties[bit]; bit++) {
        if (mask >> bit & 1 && properties[bit] != 'X')
            counts[bit] = ds_u32_at(take_field(&control, properties[bit] == 'S' ? 4 : properties[bit] - '0'), 0);
    }
    for (guint bit = 0; properties[bit]; bit++) {
        if (!(mask >> bit & 1) || g_ascii_isdigit(properties[bit]))
            continue;
        ds_cursor_seek(&control, (control.offset + 3) / 4 * 4);
        DsCursor extra = ds_cursor_sub(&control, properties[bit] == 'X' ? 8 : counts[bit] & ~COMPRESSED);
        if (properties[bit] == 'S')
            ds_text_line(text, extra, counts[bit] & COMPRESSED ? DS_WINDOWS_1252 : DS_UTF16LE);
    }
}

gboolean ds_control_text(DsOle *storage, DsText *text)
{
    for (gsize i = 0; i < G_N_ELEMENTS(classes); i++) {
        if (!ds_ole_is_class(storage, classes[i].class_id))
            continue;
        g_autoptr(GBytes) contents = ds_ole_bytes(storage, "contents");
        DsCursor stream = ds_cursor_of(contents);
        read_control(&stream, classes[i].properties, text);
        return TRUE;
    }
    return FALSE;
}

void ds_controls_text(GBytes *bytes, DsText *text)
{
    g_autoptr(DsOle) storage = bytes ? ds_ole_new_bytes(bytes) : NULL;
    if (storage) {
        ds_control_text(storage, text);
        return;
    }
    /* Only a control's own class knows where it ends, so the next is searched for. */
    for (DsCursor stream = ds_cursor_of(bytes); ds_cursor_left(&stream) > CLASS_ID_SIZE;) {
        gsize i = 0;
        while (i < G_N_ELEMENTS(classes) && !ds_cursor_match(&stream, classes[i].class_id, CLASS_ID_SIZE))
            i++;
        if (i < G_N_ELEMENTS(classes))
            read_control(&stream, classes[i].properties, text);
        else
            ds_cursor_skip(&stream, 1);
    }
}
