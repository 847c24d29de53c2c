/* Makes one item's document: its text, metadata, language and id. */
#include <string.h>

#include "engine/fault.h"
#include "stages/extract/filter.h"
#include "stages/extract/language_guess.h"
#include "stages/extract/walk/walk.h"
#include "store/language.h"

static const char *language_of(const char *text)
{
    /* Most texts show their language at once, and guessing costs as much as reading a mail. */
    static const gsize sample_sizes[] = {1500, 10000};
    const char *tag = "un";
    int reliable = !*text;
    for (gsize i = 0; i < G_N_ELEMENTS(sample_sizes) && !reliable; i++) {
        gsize size = strnlen(text, sample_sizes[i]);
        while ((text[size] & 0xc0) == 0x80)
            size--;
        tag = ds_guess_language(text, size, &reliable);
        reliable |= !text[size];
    }
    /* The detector keeps two codes that ISO 639 has withdrawn. */
    if (g_str_equal(tag, "iw") || g_str_equal(tag, "jw"))
        return *tag == 'i' ? "HEBREW" : "JAVANESE";
    g_autofree char *code = g_strndup(tag, strcspn(tag, "-"));
    return ds_language_name(code);
}

static char *join_location(const char *outer, const DsItem *item, const char *name)
{
    const char *folder = ds_metadata_get(item->child.metadata, DS_META_FOLDER);
    return g_strconcat(outer ? outer : "", outer ? DS_LOCATION_SEPARATOR : "", folder ? folder : "",
                       folder && !g_str_has_suffix(folder, "/") ? "/" : "", name ? name : "(unnamed)", NULL);
}

/* By what is known before the item is decoded, and in whichever copy of its root it fares best. */
static DsJudgement judge(const DsItem *item, const DsPart *part)
{
    const DsWalker *walker = item->walker;
    const DsWalkSetup *setup = &walker->setup;
    if (!setup->include && !setup->exclude)
        return (DsJudgement){DS_FILTER_INCLUDED};
    g_autofree char *location = *item->locator ? join_location(part->location, item, item->child.name) : NULL;
    DsJudgement best = ds_filter_judge(setup->include, setup->exclude, walker->root_path, location);
    for (char **copy = walker->request->copies; copy && *copy && best.verdict != DS_FILTER_INCLUDED; copy++) {
        DsJudgement there = ds_filter_judge(setup->include, setup->exclude, *copy, location);
        if (there.verdict > best.verdict)
            best = there;
    }
    return best;
}

static gint64 content_limit(const DsWalkSetup *setup, const DsPart *part)
{
    return setup->max_content_length < 0 || part->content_limit < 0
               ? -1
               : MAX(setup->max_content_length, part->content_limit);
}

static void note_pictures(const DsPictures *pictures, DsDocument *document, DsGap *gap)
{
    gboolean ocr = pictures->item->walker->setup.ocr;
    gap->part->count = pictures->count;
    gap->recognised = document->ocr = pictures->count && pictures->range.kind == DS_PART_TEXT;
    if (pictures->count && !gap->recognised)
        ds_trouble_add(&gap->trouble, DS_CAUSE_OCR_OWED, "%s",
                       ocr ? "it waits for OCR" : "it needs OCR, and --ocr was false");
    if (pictures->recognised)
        ds_metadata_set_int(document->metadata, "ocr:confidence",
                            (gint64)(pictures->confidences / pictures->recognised));
}

/* FALSE if other jobs have some of the pictures, so that the text is not whole. */
static gboolean read_text(DsItem *item, const DsPart *part, DsDocument *document, DsGap *gap)
{
    const DsWalkSetup *setup = &item->walker->setup;
    g_auto(DsPictures) pictures = {item, *part, .whole = !part->from && part->to == DS_TO_THE_END};
    if (!setup->ocr)
        pictures.range.kind = DS_PART_ITEM;
    gint64 limit = content_limit(setup, part);
    g_autoptr(DsText) text = ds_text_new(limit, ds_pictures_meet, &pictures);
    g_autoptr(GError) error = NULL;
    if (ds_walk_enter(item, DS_PHASE_TEXT, 0, &error)) {
        ds_fault_item(item->child.name);
        item->format->text(item->reader, text, &error);
    }
    if (error)
        ds_trouble_add_error(&gap->trouble, error);
    for (guint i = 0; i < ds_text_problems(text)->len; i++)
        ds_trouble_add_error(&gap->trouble, ds_text_problems(text)->pdata[i]);
    if (ds_text_full(text))
        ds_trouble_add(&gap->trouble, DS_CAUSE_CONTENT_LENGTH,
                       "its text was cut at --maxContentLength %" G_GINT64_FORMAT, limit);
    document->content = ds_text_finish(text, &document->pages);
    gap->trouble.some_read = *document->content != '\0';
    gap->part->content_limit = limit;
    note_pictures(&pictures, document, gap);
    return pictures.range.kind == DS_PART_ITEM || pictures.whole;
}

static void add_container_metadata(DsMetadata *metadata, const DsMetadata *known)
{
    g_autoptr(GArray) missing = g_array_new(FALSE, FALSE, sizeof(DsMetadataEntry));
    for (guint i = 0; i < known->len; i++)
        if (!ds_metadata_get(metadata, g_array_index(known, DsMetadataEntry, i).name))
            g_array_append_val(missing, g_array_index(known, DsMetadataEntry, i));
    for (guint i = 0; i < missing->len; i++)
        ds_metadata_add(metadata, g_array_index(missing, DsMetadataEntry, i).name,
                        g_array_index(missing, DsMetadataEntry, i).value);
}

static char *take_valid(char *text)
{
    g_autofree char *given = text;
    return given ? g_utf8_make_valid(given, -1) : NULL;
}

/* Returns the name that Tika would hash. */
static char *read_description(DsItem *item, DsDocument *document, DsTrouble *trouble)
{
    DsDescription description = {document->metadata};
    g_autoptr(GError) error = NULL;
    if (item->reader && item->format->describe && ds_walk_enter(item, DS_PHASE_DESCRIBE, 0, &error))
        item->format->describe(item->reader, &description);
    if (error)
        ds_trouble_add_error(trouble, error);
    add_container_metadata(document->metadata, item->child.metadata);
    const char *type = item->type ? item->type : item->child.declared_type;
    document->content_type = take_valid(description.type ? description.type : g_strdup(type ? type : DS_UNKNOWN_TYPE));
    document->encoding = take_valid(description.encoding);
    return description.id_name ? take_valid(description.id_name) : g_strdup(item->child.name);
}

static gboolean has_tikas_id(const DsItem *item)
{
    /* The starts of the types of the containers whose children Tika names as we do. */
    static const char *const alike[] = {
        "application/zip",
        "application/x-tar",
        "application/x-gtar",
        "application/x-7z",
        "application/x-archive",
        "application/x-cpio",
        "application/gzip",
        "application/x-bzip2",
        "application/x-xz",
        "application/mbox",
        "application/pdf",
        "application/vnd.openxmlformats",
        "application/vnd.ms-outlook",
        "message/rfc822",
    };
    const char *type = item->container ? item->container->type : NULL;
    for (gsize i = 0; type && item->digest && i < G_N_ELEMENTS(alike); i++)
        if (g_str_has_prefix(type, alike[i]))
            return TRUE;
    return !item->container;
}

static void identify(DsItem *item, const DsPart *part, const char *id_name, DsDocument *document)
{
    DsWalker *walker = item->walker;
    const DsChild *child = &item->child;
    const char *name = child->name ? child->name : id_name;
    const char *slash = child->name && !child->nested ? strrchr(name, '/') : NULL;
    document->name = g_strdup(slash ? slash + 1 : name);
    document->level = ds_locator_level(item->locator);
    document->digest = g_strdup(item->digest);
    document->length = item->input.source ? (gint64)item->input.source->size : -1;
    if (!document->level) {
        document->id = g_strdup(walker->root_id);
        return;
    }
    document->locator = g_strdup(item->locator);
    document->location = join_location(part->location, item, name);
    document->own_id = (item->reader || item->digest) && !has_tikas_id(item);
    document->parent_id = g_strdup(part->parent_id);

    /* Without bytes, Tika hashes none; without even those, the place keeps namesakes apart. */
    ds_digester_begin(walker->digester);
    g_autofree char *digest = item->digest ? g_strdup(item->digest) : ds_digester_end(walker->digester);
    const char *place = item->digest || item->reader ? NULL : item->locator;
    const char *pieces[] = {
        digest, part->parent_id, child->relationship, id_name ? id_name : walker->root_name, child->id_salt, place};
    document->id = ds_digester_join(walker->digester, pieces, G_N_ELEMENTS(pieces));
}

/* The keys that Datashare's interface reads. */
static void add_standard_metadata(const DsItem *item, const char *id_name, const DsTrouble *trouble,
                                  DsDocument *document)
{
    DsMetadata *metadata = document->metadata;
    ds_metadata_set(metadata, DS_META_RESOURCE_NAME, id_name);
    ds_metadata_set(metadata, "embeddedRelationshipId", item->child.relationship);
    g_autofree char *full_type =
        g_strconcat(document->content_type, document->encoding ? "; charset=" : NULL, document->encoding, NULL);
    ds_metadata_set(metadata, DS_META_CONTENT_TYPE, full_type);
    if (document->level && trouble->causes && ds_cause_state(ds_trouble_cause(trouble), FALSE) == DS_STATE_FAILED)
        ds_metadata_set(metadata, "X-TIKA:EXCEPTION:embedded_stream_exception", trouble->reason);
}

/* Decodes and opens the item unless it is excluded, and tells whether its own text is wanted. */
static gboolean open_unless_excluded(DsItem *item, const DsPart *part, DsTrouble *trouble)
{
    const DsWalker *walker = item->walker;
    DsJudgement judged = judge(item, part);
    if (judged.verdict == DS_FILTER_EXCLUDED) {
        ds_trouble_add(trouble, DS_CAUSE_EXCLUDED, DS_EXCLUSION "%s", judged.exclusion);
        return FALSE;
    }
    ds_item_decode(item, TRUE);
    if (walker->setup.send_bytes && *item->locator && part->kind == DS_PART_ITEM && ds_item_send_original(item, NULL))
        ds_walk_send(item->walker, DS_FRAME_BYTES_END, item->locator, strlen(item->locator));
    g_autoptr(GError) error = NULL;
    if (item->decoding_error)
        ds_trouble_add_error(trouble, item->decoding_error);
    /* Bytes that were cut short are often of no known type, and the cut is the better reason. */
    if (!ds_item_open(item, &error) && !item->decoding_error)
        ds_trouble_add_error(trouble, error);

    gboolean only_a_container =
        item->reader ? !item->format->text || item->format->split : trouble->causes & DS_CAUSE_BIT(DS_CAUSE_LOCKED);
    if (only_a_container || judged.verdict == DS_FILTER_INCLUDED)
        return item->reader && item->format->text;
    ds_trouble_add(trouble, DS_CAUSE_EXCLUDED, "it matches no --include");
    return FALSE;
}

DsDocument *ds_item_describe(DsItem *item, const DsPart *part, DsGap *gap)
{
    g_autoptr(DsDocument) document = ds_document_new();
    gap->part = ds_part_copy(part);
    gap->part->kind = DS_PART_ITEM;
    gap->part->from = 0;
    gap->part->to = DS_TO_THE_END;

    gboolean wanted = open_unless_excluded(item, part, &gap->trouble);
    if (wanted && !read_text(item, part, document, gap)) {
        ds_trouble_clear(&gap->trouble);
        return NULL;
    }
    /* It was read before, so what is stored is better than this. */
    guint32 shut_out = DS_CAUSE_BIT(DS_CAUSE_LOCKED) | DS_CAUSE_BIT(DS_CAUSE_EXCLUDED);
    if (part->kind == DS_PART_TEXT && gap->trouble.causes & shut_out && !gap->trouble.some_read)
        return NULL;

    if (!document->content)
        document->content = g_strdup("");
    g_autofree char *id_name = read_description(item, document, &gap->trouble);
    identify(item, part, id_name, document);
    add_standard_metadata(item, id_name, &gap->trouble, document);
    const char *language = item->walker->setup.language;
    document->language = g_strdup(language ? language : language_of(document->content));

    g_free(gap->part->id);
    gap->part->id = g_strdup(document->id);
    gap->location = g_strdup(document->location);
    gap->type = g_strdup(document->content_type);
    return g_steal_pointer(&document);
}
