#include "stages/extract/formats/office_binary/ppt.h"

#include "stages/extract/formats/office_binary/control.h"
#include "stages/extract/formats/office_binary/formats.h"
#include "stages/extract/formats/office_binary/vba.h"

#define PERSIST_ID_BITS 20
#define UID_SIZE 16

static DsArtRecord record_at(DsCursor stream, guint64 offset)
{
    DsArtRecord record = {.body = ds_cursor(NULL, 0)};
    ds_cursor_seek(&stream, offset);
    ds_art_next(&stream, &record);
    record.body.overrun = stream.overrun;
    return record;
}

static guint64 offset_of(const DsPpt *ppt, guint32 id)
{
    gpointer offset;
    gboolean known = g_hash_table_lookup_extended(ppt->persist, GUINT_TO_POINTER(id), NULL, &offset);
    return known ? GPOINTER_TO_UINT(offset) : G_MAXUINT32;
}

DsArtRecord ds_ppt_object(const DsPpt *ppt, guint32 id)
{
    return record_at(ds_cursor_of(ppt->stream), offset_of(ppt, id));
}

DsCursor ds_ppt_find(DsCursor records, DsPptType type)
{
    for (DsArtRecord record; ds_art_next(&records, &record);)
        if (record.type == type)
            return record.body;
    return ds_cursor(NULL, 0);
}

static const char *probe(DsInput *input)
{
    gboolean orphaned = ds_u32_at(ds_office_orphaned_head(input), 0) == (RT_DOCUMENT << 16 | 0xf);
    return orphaned ? DS_TYPE_POWERPOINT : ds_office_probe(input, DS_TYPE_POWERPOINT);
}

/* 2.1.2: each save appends a directory, and the newest entry for an id counts. */
static void read_directories(DsPpt *ppt, guint32 edit_offset)
{
    DsCursor stream = ds_cursor_of(ppt->stream);
    gint64 room = (gint64)stream.size;
    for (DsArtRecord edit; room > 0 && (edit = record_at(stream, edit_offset)).type == RT_USER_EDIT_ATOM;) {
        DsArtRecord directory = record_at(stream, ds_u32_at(edit.body, 12));
        room -= (gint64)(directory.body.size + edit.body.size + DS_ART_HEADER_SIZE);
        while (directory.type == RT_PERSIST_DIRECTORY_ATOM && ds_cursor_left(&directory.body)) {
            guint32 entry = ds_cursor_u32(&directory.body);
            DsCursor offsets = ds_cursor_sub(&directory.body, 4 * (entry >> PERSIST_ID_BITS));
            for (guint32 id = entry % (1 << PERSIST_ID_BITS); ds_cursor_left(&offsets); id++) {
                guint32 offset = ds_cursor_u32(&offsets);
                if (!g_hash_table_contains(ppt->persist, GUINT_TO_POINTER(id)))
                    g_hash_table_insert(ppt->persist, GUINT_TO_POINTER(id), GUINT_TO_POINTER(offset));
            }
        }
        edit_offset = ds_u32_at(edit.body, 8);
    }
}

/* 2.3.7: each object has the key of its persist id. */
static void decrypt_objects(DsPpt *ppt, guint32 session_id)
{
    g_autoptr(GBytes) encrypted = ppt->stream;
    DsCursor stream = ds_cursor_of(encrypted);
    guint8 *plain = g_memdup2(stream.data, stream.size);
    gint64 room = (gint64)stream.size;
    GHashTableIter objects;
    g_hash_table_iter_init(&objects, ppt->persist);
    for (gpointer id, place; room > 0 && g_hash_table_iter_next(&objects, &id, &place);) {
        guint32 offset = GPOINTER_TO_UINT(place);
        guint8 header[DS_ART_HEADER_SIZE];
        DsCursor object = ds_cursor_at(&stream, offset, sizeof header);
        if (GPOINTER_TO_UINT(id) == session_id || object.overrun)
            continue;
        ds_rc4_decrypt(&ppt->key, GPOINTER_TO_UINT(id), memcpy(header, object.data, sizeof header), sizeof header);
        object = ds_cursor_at(&stream, offset, sizeof header + ds_u32_at(ds_cursor(header, sizeof header), 4));
        ds_rc4_decrypt(&ppt->key, GPOINTER_TO_UINT(id), memcpy(plain + offset, object.data, object.size), object.size);
        room -= (gint64)object.size;
    }
    ppt->stream = g_bytes_new_take(plain, stream.size);
}

static gboolean load(DsPpt *ppt, GError **error)
{
    DsOle *root = ppt->office.ole, *newer = ds_ole_storage(root, DS_PPT_DUAL_STORAGE);
    ppt->storage = ds_ole_has(newer, DS_PPT_STREAM) ? newer : root;
    ppt->persist = g_hash_table_new(NULL, NULL);
    ppt->stream =
        ppt->storage == root ? ds_office_main_stream(&ppt->office, DS_PPT_STREAM) : ds_ole_bytes(newer, DS_PPT_STREAM);
    g_autoptr(GBytes) user =
        ds_ole_bytes(ds_ole_has(ppt->storage, "Current User") ? ppt->storage : root, "Current User");
    guint32 edit_offset = ds_u32_at(ds_cursor_of(user), 16);
    read_directories(ppt, edit_offset);

    DsCursor edit = record_at(ds_cursor_of(ppt->stream), edit_offset).body;
    guint32 document_id = ds_u32_at(edit, 16), session_id = ds_u32_at(edit, 28);
    DsArtRecord session = ds_ppt_object(ppt, session_id);
    if (session.type == RT_CRYPT_SESSION10_CONTAINER) {
        if (!ds_rc4_unlock(&ppt->key, session.body, ppt->office.input->options->passwords, error))
            return FALSE;
        decrypt_objects(ppt, session_id);
    }
    DsArtRecord document = ds_ppt_object(ppt, document_id);
    ppt->document = document.type == RT_DOCUMENT ? document.body : ds_cursor(NULL, 0);
    return TRUE;
}

static void close_ppt(DsReader *reader)
{
    DsPpt *ppt = (DsPpt *)reader;
    g_bytes_unref(ppt->stream);
    g_hash_table_unref(ppt->persist);
    g_clear_pointer(&ppt->objects, g_array_unref);
    ds_office_close(reader);
}

static DsReader *open_ppt(DsInput *input, const char *type, GError **error)
{
    DsPpt *ppt = ds_office_reader_new(sizeof *ppt, input);
    if (load(ppt, error))
        return &ppt->office.base;
    close_ppt(&ppt->office.base);
    return NULL;
}

static DsCursor decrypt_field(const DsRc4Key *key, DsCursor *record, guint64 size)
{
    DsCursor field = ds_cursor_sub(record, size);
    ds_rc4_decrypt(key, 0, (guint8 *)field.data, field.size);
    return field;
}

/* In the pictures stream, the cipher starts again at each field. */
static GBytes *load_pictures(const DsPpt *ppt)
{
    GBytes *stored = ds_ole_bytes(ppt->storage, "Pictures");
    if (!stored || !ppt->key.key_bits)
        return stored;
    GByteArray *plain = g_bytes_unref_to_array(stored);
    for (DsCursor stream = ds_cursor(plain->data, plain->len); ds_cursor_left(&stream);) {
        DsCursor header = decrypt_field(&ppt->key, &stream, DS_ART_HEADER_SIZE);
        DsCursor blip = ds_cursor_sub(&stream, ds_u32_at(header, 4));
        decrypt_field(&ppt->key, &blip, UID_SIZE);
        decrypt_field(&ppt->key, &blip, ds_u16_at(header, 0) & 0x10 ? UID_SIZE : 0);
        decrypt_field(&ppt->key, &blip, ds_art_picture_header_size(ds_u16_at(header, 2)));
        decrypt_field(&ppt->key, &blip, blip.size);
    }
    return g_byte_array_free_to_bytes(plain);
}

/* ExOleObjStg, 2.10.34 */
static GBytes *bytes_of_storage(const DsPpt *ppt, DsArtRecord storage, gboolean *sound)
{
    return storage.instance ? ds_inflate(ds_cursor_at(&storage.body, 4, storage.body.size), sound)
                            : ds_bytes_within(ppt->stream, storage.body);
}

static void read_storage(const DsPpt *ppt, guint32 id, void (*read)(GBytes *, DsText *), DsText *text)
{
    DsArtRecord storage = ds_ppt_object(ppt, id);
    g_autoptr(GBytes) bytes = storage.type == RT_EXTERNAL_OLE_OBJECT_STG ? bytes_of_storage(ppt, storage, NULL) : NULL;
    if (bytes)
        read(bytes, text);
}

/* ExControlContainer and VBAInfoContainer, 2.10.10 and 2.4.10 */
static void read_controls_and_macros(const DsPpt *ppt, DsText *text)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    DsCursor objects = ds_ppt_find(ppt->document, RT_EXTERNAL_OBJECT_LIST);
    for (DsArtRecord record; ds_art_next(&objects, &record);) {
        guint32 id = ds_u32_at(ds_ppt_find(record.body, RT_EXTERNAL_OLE_OBJECT_ATOM), 16);
        if (record.type == RT_EXTERNAL_OLE_CONTROL && g_hash_table_add(seen, GUINT_TO_POINTER(offset_of(ppt, id))))
            read_storage(ppt, id, ds_controls_text, text);
    }
    DsCursor macros = ds_ppt_find(ds_ppt_find(ds_ppt_find(ppt->document, RT_LIST), RT_VBA_INFO), RT_VBA_INFO_ATOM);
    if (ds_u32_at(macros, 4)) /* fHasMacros */
        read_storage(ppt, ds_u32_at(macros, 0), ds_vba_file_text, text);
}

static gboolean read_text(DsReader *reader, DsText *text, GError **error)
{
    DsPpt *ppt = (DsPpt *)reader;
    g_autoptr(GBytes) pictures = load_pictures(ppt);
    gboolean whole = ds_ppt_text(ppt, ds_cursor_of(pictures), text);
    read_controls_and_macros(ppt, text);
    return ds_office_check(&ppt->office, whole, error);
}

static void describe(DsReader *reader, DsDescription *description)
{
    DsPpt *ppt = (DsPpt *)reader;
    ds_office_describe(reader, description);
    ds_rc4_describe(&ppt->key, ppt->office.ole, description->metadata);
}

/* Those that the document embeds, and its sounds; without a directory, all that the stream holds. */
static GArray *list_objects(const DsPpt *ppt)
{
    GArray *offsets = g_array_new(FALSE, FALSE, sizeof(guint32));
    DsCursor records =
        ppt->document.size ? ds_ppt_find(ppt->document, RT_EXTERNAL_OBJECT_LIST) : ds_cursor_of(ppt->stream);
    DsArtRecord record;
    for (guint32 offset = 0; ds_art_next(&records, &record); offset = records.offset) {
        if (record.type == RT_EXTERNAL_OLE_EMBED)
            offset = offset_of(ppt, ds_u32_at(ds_ppt_find(record.body, RT_EXTERNAL_OLE_OBJECT_ATOM), 16));
        if (record.type == (ppt->document.size ? RT_EXTERNAL_OLE_EMBED : RT_EXTERNAL_OLE_OBJECT_STG))
            g_array_append_val(offsets, offset);
    }
    DsCursor sounds = ds_ppt_find(ppt->document, RT_SOUND_COLLECTION);
    while (ds_art_next(&sounds, &record)) {
        DsCursor data = ds_ppt_find(record.body, RT_SOUND_DATA_BLOB);
        if (record.type == RT_SOUND && data.size)
            g_array_append_vals(offsets, &(guint32){data.data - DS_ART_HEADER_SIZE - ds_cursor_of(ppt->stream).data},
                                1);
    }
    return offsets;
}

static gboolean next_object(DsReader *reader, guint64 from, DsChild *child, GError **error)
{
    DsPpt *ppt = (DsPpt *)reader;
    if (!ppt->objects)
        ppt->objects = list_objects(ppt);
    for (guint64 i = from; i < ppt->objects->len; i++) {
        DsArtRecord object = record_at(ds_cursor_of(ppt->stream), g_array_index(ppt->objects, guint32, i));
        if (object.type != RT_EXTERNAL_OLE_OBJECT_STG && object.type != RT_SOUND_DATA_BLOB)
            continue;
        gboolean sound = TRUE;
        g_autoptr(GBytes) bytes = bytes_of_storage(ppt, object, &sound);
        g_autofree char *name = g_strdup_printf("object%u", (guint)i + 1);
        child->position = i;
        child->next = i + 1;
        child->stored_size = object.body.size;
        if (ds_office_offer_bytes(&ppt->office, bytes, sound && !object.body.overrun, name, child))
            return TRUE;
    }
    return FALSE;
}

const DsFormat ds_ppt_format = {
    .name = "ppt",
    .probe = probe,
    .open = open_ppt,
    .text = read_text,
    .describe = describe,
    .next = next_object,
    .open_child = ds_office_open_child,
    .close = close_ppt,
};
