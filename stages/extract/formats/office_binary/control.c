#include "stages/extract/formats/office_binary/control.h"

#include "stages/extract/formats/office_binary/art.h"
#include "stages/extract/formats/office_binary/records.h"

#define CLASS_ID_SIZE 16
#define COMPRESSED 0x80000000U
#define MAX_DEPTH 32
#define STD_FONT 0x0be35203
#define DONT_SAVE_CLASS_TABLE 0x8000

/* A letter for each bit of the PropMask: the size of its field in the DataBlock, or what it has in the ExtraDataBlock:
 * 'S' a string that is shown, 'H' one that is not, 'A' an array of strings, 'X' eight
 * bytes. 2.2.1, 2.2.4, 2.2.5, 2.2.9, 2.2.10 and 2.2.10.12 */
#define TAB_STRIP "4440XA1044044004044044442"
#define FORM "0444004111XXX402114S22410144"
#define SITE "HS444422X20SHHH"
#define COMMAND_BUTTON "444S4X12202"
#define LABEL "444S4X1422222"
#define MORPH_DATA "44441111X2422222111011SS444222004"
#define MORPH_DATA_CLASS(kind) kind "\x1d\xd2\x8b\x42\xec\xce\x11\x9e\x0d\x00\xaa\x00\x60\x02\xf3"

/* Bits of those masks. */
enum {
    FORM_BOOLEAN_PROPERTIES = 6,
    FORM_MOUSE_ICON = 15,
    FORM_FONT = 20,
    FORM_PICTURE = 21,
    SITE_OBJECT_STREAM_SIZE = 5,
    SITE_CLSID_CACHE_INDEX = 7,
};

/* The DataBlock, by bit; 0 for a field that is left out. */
typedef struct {
    guint32 of[64];
} Fields;

/* By FormEmbeddedActiveXControlCached. */
static const char *const cached_classes[] = {
    [15] = MORPH_DATA, [17] = COMMAND_BUTTON, [18] = TAB_STRIP,  [21] = LABEL,      [23] = MORPH_DATA,
    [24] = MORPH_DATA, [25] = MORPH_DATA,     [26] = MORPH_DATA, [27] = MORPH_DATA, [28] = MORPH_DATA,
};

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

static void align(DsCursor *control, gsize size)
{
    ds_cursor_skip(control, size ? (size - control->offset % size) % size : 0);
}

static guint32 take_field(DsCursor *control, gsize size)
{
    align(control, size);
    return size == 4 ? ds_cursor_u32(control) : size == 2 ? ds_cursor_u16(control) : size ? ds_cursor_u8(control) : 0;
}

static void show_string(DsCursor string, guint32 count, DsText *text)
{
    ds_text_line(text, string, count & COMPRESSED ? DS_WINDOWS_1252 : DS_UTF16LE);
}

/* Unlike other strings, an ArrayString counts its characters. */
static void show_array(DsCursor array, DsText *text)
{
    for (; ds_cursor_left(&array); align(&array, 4)) {
        guint32 count = ds_cursor_u32(&array);
        show_string(ds_cursor_sub(&array, count & COMPRESSED ? count & ~COMPRESSED : 2 * count), count, text);
    }
}

/* Steps over what has a version, a size and a mask. */
static DsCursor take_block(DsCursor *stream)
{
    ds_cursor_skip(stream, 2);
    return ds_cursor_sub(stream, ds_cursor_u16(stream));
}

static Fields read_control(DsCursor *stream, const char *properties, DsText *text)
{
    DsCursor control = take_block(stream);
    guint64 mask = strlen(properties) > 32 ? ds_cursor_u64(&control) : ds_cursor_u32(&control);
    Fields fields = {0};
    for (guint bit = 0; properties[bit]; bit++) {
        if (mask >> bit & 1 && properties[bit] != 'X')
            fields.of[bit] = take_field(&control, g_ascii_isdigit(properties[bit]) ? properties[bit] - '0' : 4);
    }
    for (guint bit = 0; properties[bit]; bit++) {
        if (!(mask >> bit & 1) || g_ascii_isdigit(properties[bit]))
            continue;
        align(&control, 4);
        DsCursor extra = ds_cursor_sub(&control, properties[bit] == 'X' ? 8 : fields.of[bit] & ~COMPRESSED);
        if (properties[bit] == 'S')
            show_string(extra, fields.of[bit], text);
        else if (properties[bit] == 'A')
            show_array(extra, text);
    }
    return fields;
}

/* GuidAndPicture, 2.4.8 */
static void skip_picture(DsCursor *form)
{
    ds_cursor_skip(form, CLASS_ID_SIZE + 4);
    ds_cursor_skip(form, ds_cursor_u32(form));
}

/* GuidAndFont, 2.4.7: a StdFont or TextProps. */
static void skip_font(DsCursor *form)
{
    if (ds_u32_at(ds_cursor_sub(form, CLASS_ID_SIZE), 0) != STD_FONT)
        take_block(form);
    else if (ds_cursor_skip(form, 10))
        ds_cursor_skip(form, ds_cursor_u8(form));
}

/* FormControl, 2.2.10.1. Its sites say what each control in `objects` is, and how long. */
static gboolean read_form(DsCursor form, DsCursor objects, DsText *text)
{
    Fields fields = read_control(&form, FORM, text);
    if (fields.of[FORM_MOUSE_ICON])
        skip_picture(&form);
    if (fields.of[FORM_FONT])
        skip_font(&form);
    if (fields.of[FORM_PICTURE])
        skip_picture(&form);
    guint class_count = fields.of[FORM_BOOLEAN_PROPERTIES] & DONT_SAVE_CLASS_TABLE ? 0 : ds_cursor_u16(&form);
    for (; class_count && !form.overrun; class_count--)
        take_block(&form);
    guint32 count = ds_cursor_u32(&form);
    DsCursor sites = ds_cursor_sub(&form, ds_cursor_u32(&form));
    for (guint64 listed = 0; listed < count && ds_cursor_skip(&sites, 1);) { /* FormObjectDepthTypeCount */
        guint type_or_count = ds_cursor_u8(&sites);
        ds_cursor_skip(&sites, type_or_count >> 7);
        listed += type_or_count & 0x80 ? type_or_count & 0x7f : 1;
    }
    for (align(&sites, 4); count && ds_cursor_left(&sites); count--) {
        Fields site = read_control(&sites, SITE, text);
        DsCursor control = ds_cursor_sub(&objects, site.of[SITE_OBJECT_STREAM_SIZE]);
        guint32 index = site.of[SITE_CLSID_CACHE_INDEX];
        if (index < G_N_ELEMENTS(cached_classes) && cached_classes[index])
            read_control(&control, cached_classes[index], text);
    }
    return !count && !objects.overrun;
}

/* The designer's own stream has the title, in a line such as `Caption = "Payments"` ([MS-OVBA] 2.3.5). */
static void show_title(DsOle *dialog, const char *charset, DsText *text)
{
    g_autoptr(GBytes) frame = ds_ole_bytes(dialog, "\003VBFrame");
    g_autofree char *lines = ds_decode(ds_cursor_of(frame), charset);
    const char *line = strstr(lines, " Caption "), *start = line ? strchr(line, '"') : NULL;
    const char *end = start ? memrchr(start + 1, '"', strcspn(start + 1, "\r\n")) : NULL;
    ds_text_separate(text, '\n');
    if (end)
        ds_text_append(text, start + 1, end - start - 1);
}

/* Frames and pages are storages inside their dialog's. */
static gboolean read_dialogs(DsOle *parent, const char *charset, guint depth, DsText *text)
{
    gboolean whole = TRUE;
    for (guint i = 0; i < ds_ole_count(parent) && !ds_text_full(text); i++) {
        DsOle *dialog = ds_ole_storage(parent, ds_ole_name(parent, i));
        if (!ds_ole_has(dialog, "f") || !ds_ole_has(dialog, "o") || ds_ole_has(dialog, "dir"))
            continue;
        g_autoptr(GBytes) form = ds_ole_bytes(dialog, "f");
        g_autoptr(GBytes) objects = ds_ole_bytes(dialog, "o");
        show_title(dialog, charset, text);
        whole &= read_form(ds_cursor_of(form), ds_cursor_of(objects), text);
        whole &= depth < MAX_DEPTH && read_dialogs(dialog, charset, depth + 1, text);
    }
    return whole;
}

void ds_dialogs_text(DsOle *project, const char *charset, DsText *text)
{
    if (!read_dialogs(project, charset, 0, text))
        ds_text_problem(text, g_error_new_literal(DS_CAUSE, DS_CAUSE_DAMAGED, "a dialog of its macros is damaged"));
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
