#include "stages/extract/formats/office_binary/doc.h"

#include "stages/extract/formats/office_binary/formats.h"
#include "stages/extract/formats/office_binary/vba.h"

#define RC4_BLOCK_SIZE 512
#define FOBJH_SIZE 8

/* 2, 6 or 8 by FibBase's wIdent and nFib, or 0. */
static guint version_of(DsCursor fib)
{
    guint ident = ds_cursor_u16(&fib), number = ds_cursor_u16(&fib);
    if ((ident == 0xa59b || ident == 0xa59c || ident == 0xa5db) && number > 0 && number < 101)
        return 2;
    gboolean known = ident == 0xa5dc || ident == 0xa5ec || (ident >= 0xa697 && ident <= 0xa699);
    return !known ? 0 : number <= 105 ? 6 : 8;
}

DsCursor ds_doc_part(const DsDoc *doc, DsDocPart part)
{
    DsCursor fib = ds_cursor_of(doc->main), table = ds_cursor_of(doc->table);
    if (doc->version < 8 && part > DS_DOC_CLX)
        return ds_cursor(NULL, 0);
    ds_cursor_seek(&fib, doc->version == 8 ? 0x9a + 8 * part : 0x58 + (doc->version == 2 ? 6 : 8) * part);
    guint32 offset = ds_cursor_u32(&fib);
    guint32 size = doc->version == 2 ? ds_cursor_u16(&fib) : ds_cursor_u32(&fib);
    return ds_cursor_at(&table, size ? offset : 0, size);
}

static const char *probe(DsInput *input)
{
    if (version_of(ds_cursor(input->head, input->head_size)) == 2)
        return "application/msword2";
    return version_of(ds_office_orphaned_head(input)) ? DS_TYPE_WORD : ds_office_probe(input, DS_TYPE_WORD);
}

static void decrypt_stream(const DsDoc *doc, const DsXorKey *xor_key, GBytes **stream, gsize plain_size)
{
    DsCursor encrypted = ds_cursor_of(*stream);
    if (!encrypted.size)
        return;
    guint8 *plain = g_memdup2(encrypted.data, encrypted.size);
    if (xor_key)
        ds_xor_decrypt(xor_key, 0, plain, encrypted.size);
    else
        ds_rc4_decrypt_stream(&doc->key, RC4_BLOCK_SIZE, plain, encrypted.size);
    memcpy(plain, encrypted.data, MIN(plain_size, encrypted.size));
    g_bytes_unref(*stream);
    *stream = g_bytes_new_take(plain, encrypted.size);
}

/* 2.2.6 */
static gboolean decrypt(DsDoc *doc, GError **error)
{
    DsCursor fib = ds_cursor_of(doc->main);
    GStrv passwords = doc->office.input->options->passwords;
    DsXorKey xor_key = {.method = DS_XOR_WORD, .verifier = ds_u16_at(fib, 0x0e), .key = ds_u16_at(fib, 0x10)};
    gboolean obfuscated = doc->version < 8 || doc->flags & DS_DOC_OBFUSCATED;
    if (!obfuscated && !doc->table)
        return ds_fail_cause(error, DS_CAUSE_DAMAGED, "it is encrypted, and the stream with its key is lost");
    if (obfuscated ? !ds_xor_unlock(&xor_key, passwords, error)
                   : !ds_rc4_unlock(&doc->key, ds_cursor_of(doc->table), passwords, error))
        return FALSE;
    decrypt_stream(doc, obfuscated ? &xor_key : NULL, &doc->main, doc->version == 8 ? 0x44 : 0x34);
    decrypt_stream(doc, obfuscated ? &xor_key : NULL, &doc->table, 0);
    decrypt_stream(doc, obfuscated ? &xor_key : NULL, &doc->data, 0);
    return TRUE;
}

static gboolean load(DsDoc *doc, GError **error)
{
    doc->main = ds_office_main_stream(&doc->office, "WordDocument");
    doc->version = version_of(ds_cursor_of(doc->main));
    doc->flags = ds_u16_at(ds_cursor_of(doc->main), 0x0a);
    if (!doc->version)
        return ds_fail_cause(error, DS_CAUSE_DAMAGED, "its document stream does not start as Word's do");
    if (doc->version == 8) {
        doc->table = ds_ole_bytes(doc->office.ole, doc->flags & DS_DOC_SECOND_TABLE ? "1Table" : "0Table");
        doc->data = ds_ole_bytes(doc->office.ole, "Data");
    }
    if (doc->flags & DS_DOC_ENCRYPTED && !decrypt(doc, error))
        return FALSE;
    if (doc->version < 8) {
        doc->table = g_bytes_ref(doc->main);
        doc->data = g_bytes_ref(doc->main);
    }
    return TRUE;
}

static void close_doc(DsReader *reader)
{
    DsDoc *doc = (DsDoc *)reader;
    g_bytes_unref(doc->main);
    g_bytes_unref(doc->table);
    g_bytes_unref(doc->data);
    g_clear_pointer(&doc->characters, g_array_unref);
    ds_office_close(reader);
}

static DsReader *open_doc(DsInput *input, const char *type, GError **error)
{
    DsDoc *doc = ds_office_reader_new(sizeof *doc, input);
    if (load(doc, error))
        return &doc->office.base;
    close_doc(&doc->office.base);
    return NULL;
}

static gboolean read_text(DsReader *reader, DsText *text, GError **error)
{
    DsDoc *doc = (DsDoc *)reader;
    gboolean whole = ds_doc_text(doc, text);
    ds_vba_text(ds_ole_storage(doc->office.ole, "Macros"), text);
    return ds_office_check(&doc->office, whole, error);
}

/* STTB, 2.2.4 */
static void describe_strings(DsCursor table, const char *name, DsMetadata *metadata)
{
    if (!ds_cursor_match(&table, "\xff\xff", 2))
        return;
    guint count = ds_cursor_u16(&table), extra_size = ds_cursor_u16(&table);
    for (guint i = 0; i < count && !table.overrun; i++) {
        g_autofree char *value = ds_decode(ds_cursor_sub(&table, 2 * ds_cursor_u16(&table)), DS_UTF16LE);
        ds_cursor_skip(&table, extra_size);
        /* Word always lists this author first. */
        if (!g_str_equal(value, "Unknown"))
            ds_metadata_add(metadata, name, value);
    }
}

static void describe(DsReader *reader, DsDescription *description)
{
    DsDoc *doc = (DsDoc *)reader;
    ds_office_describe(reader, description);
    ds_rc4_describe(&doc->key, doc->office.ole, description->metadata);
    describe_strings(ds_doc_part(doc, DS_DOC_STTBF_RMARK), "doc:revision-author", description->metadata);
    describe_strings(ds_doc_part(doc, DS_DOC_STTB_SAVED_BY), "doc:saved-by", description->metadata);
}

/* CryptoAPI moves objects into the data stream, each behind a FOBJH (2.9.89). */
static gboolean next_encrypted_object(DsDoc *doc, guint64 from, DsChild *child)
{
    if (!doc->characters)
        doc->characters = ds_doc_runs(doc, DS_DOC_PLCF_BTE_CHPX);
    DsCursor data = ds_cursor_of(doc->data);
    for (guint64 i = from; i < doc->characters->len; i++) {
        DsDocCharacter character = ds_doc_character(doc, g_array_index(doc->characters, DsDocRun, i).properties);
        DsCursor object = ds_cursor_at(&data, character.location, ds_u32_at(data, (guint64)character.location + 4));
        if (!character.object || ds_u16_at(object, 0) != FOBJH_SIZE)
            continue;
        DsCursor stored = ds_cursor_at(&object, FOBJH_SIZE, object.size);
        gboolean sound = TRUE;
        g_autoptr(GBytes) bytes =
            ds_u16_at(object, 2) & 1 ? ds_inflate(stored, &sound) : ds_bytes_within(doc->data, stored);
        g_autofree char *name = g_strdup_printf("_%u", character.location);
        child->position = i;
        child->next = i + 1;
        if (ds_office_offer_bytes(&doc->office, bytes, sound && !object.overrun, name, child))
            return TRUE;
    }
    return FALSE;
}

static gboolean next_object(DsReader *reader, guint64 from, DsChild *child, GError **error)
{
    DsDoc *doc = (DsDoc *)reader;
    DsOle *pool = ds_ole_storage(doc->office.ole, "ObjectPool");
    if (!ds_ole_count(pool) && doc->key.key_bits)
        return next_encrypted_object(doc, from, child);
    return ds_office_next_storage(&doc->office, pool, "", from, child);
}

const DsFormat ds_doc_format = {
    .name = "doc",
    .probe = probe,
    .open = open_doc,
    .text = read_text,
    .describe = describe,
    .next = next_object,
    .open_child = ds_office_open_child,
    .close = close_doc,
};
