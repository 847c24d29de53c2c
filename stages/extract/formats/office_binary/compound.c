/* Any other compound file: macros, a form control, or an OLE object that wraps a file. The rest are only named. */
#include "stages/extract/formats/office_binary/control.h"
#include "stages/extract/formats/office_binary/formats.h"
#include "stages/extract/formats/office_binary/reader.h"
#include "stages/extract/formats/office_binary/vba.h"

static const char *probe(DsInput *input)
{
    if (!ds_ole_signed(input))
        return NULL;
    const char *type = ds_ole_type(ds_ole_of(input));
    return type ? type : "application/x-tika-msoffice";
}

static gboolean next_wrapped(DsReader *reader, guint64 from, DsChild *child, GError **error)
{
    DsOfficeReader *office = (DsOfficeReader *)reader;
    if (from > 0 || ds_ole_type(office->ole))
        return FALSE;
    g_bytes_unref(office->child);
    office->child = ds_ole_unwrap(office->ole, &child->name);
    child->next = 1;
    return office->child != NULL;
}

static gboolean read_text(DsReader *reader, DsText *text, GError **error)
{
    DsOle *ole = ((DsOfficeReader *)reader)->ole;
    if (ds_ole_rights_managed(ole))
        return ds_fail_cause(error, DS_CAUSE_LOCKED, "it is under rights management, and only its server has the key");
    if (!ds_ole_count(ole))
        return ds_fail_cause(error, DS_CAUSE_DAMAGED, "the directory of its compound file is missing or damaged");
    if (ds_ole_storage(ole, "VBA") && g_strcmp0(ds_ole_type(ole), DS_TYPE_VBA) == 0) {
        ds_vba_text(ole, text);
        return TRUE;
    }
    if (ds_control_text(ole, text))
        return TRUE;
    DsChild child = {0};
    gboolean wraps = next_wrapped(reader, 0, &child, error);
    g_free(child.name);
    return wraps || ds_fail_cause(error, DS_CAUSE_UNSUPPORTED, "there is no reader for this kind of compound file");
}

const DsFormat ds_compound_format = {
    .name = "compound",
    .probe = probe,
    .open = ds_office_open,
    .text = read_text,
    .describe = ds_office_describe,
    .next = next_wrapped,
    .open_child = ds_office_open_child,
    .close = ds_office_close,
};
