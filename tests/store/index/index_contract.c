#include "tests/store/index/index_contract.h"

#include <string.h>

#include "engine/error.h"
#include "store/index/query.h"
#include "tests/support/testing.h"

typedef struct {
    IndexOpener open;
    gpointer data;
    guint opened;
    char name[32];
    DsIndex *index;
} Backend;

#define INDEX (((Backend *)*state)->index)

#define assert_done(call)               \
    do {                                \
        g_autoptr(GError) error = NULL; \
        gboolean done = (call) ? 1 : 0; \
        assert_no_error(error);         \
        assert_true(done);              \
    } while (0)

static char *id_of(const char *name)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA384, name, -1);
}

DsDocument *sample_document(const char *name, const char *content)
{
    DsDocument *document = ds_document_new();
    document->id = id_of(name);
    document->root_id = id_of(name);
    document->digest = id_of(name);
    document->name = g_strdup(name);
    document->path = g_strconcat("/leak/", name, NULL);
    document->content = g_strdup(content);
    document->length = (gint64)strlen(content);
    document->content_type = g_strdup("text/plain");
    document->language = g_strdup("ENGLISH");
    document->extracted = 1700000000000;
    document->version = 1;
    ds_metadata_set(document->metadata, DS_META_RESOURCE_NAME, name);
    return document;
}

static DsDocument *child_of(const char *root, const char *name, const char *content)
{
    DsDocument *document = sample_document(name, content);
    g_free(document->root_id);
    g_free(document->path);
    document->root_id = id_of(root);
    document->parent_id = id_of(root);
    document->path = g_strconcat("/leak/", root, NULL);
    document->location = g_strdup(name);
    document->locator = g_strdup("0");
    document->level = 1;
    return document;
}

static void replace(char **field, const char *value)
{
    g_free(*field);
    *field = g_strdup(value);
}

void put_document(DsIndex *index, DsDocument *document)
{
    assert_done(index->write(index, document, &error));
    ds_document_free(document);
}

void sync_index(DsIndex *index)
{
    assert_done(index->sync(index, &error));
}

static DsDocument *get(DsIndex *index, const char *name)
{
    g_autofree char *id = id_of(name);
    DsDocument *document = NULL;
    sync_index(index);
    assert_done(index->get(index, id, NULL, &document, &error));
    return document;
}

static gboolean collect_name(DsDocument *document, gpointer names)
{
    g_ptr_array_add(names, g_strdup(document->name));
    return TRUE;
}

static int compare_names(gconstpointer left, gconstpointer right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static DsQuery *parse(const char *text)
{
    DsQuery *query = NULL;
    assert_done(query = ds_query_parse(text, &error));
    return query;
}

void assert_finds_at(DsIndex *index, const char *query, const char *expected, const char *file, int line)
{
    g_autoptr(DsQuery) parsed = parse(query);
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    guint64 count = 0;
    sync_index(index);
    assert_done(index->scroll(index, &(DsScroll){.query = parsed}, collect_name, names, &error));
    assert_done(index->count(index, parsed, &count, &error));
    g_ptr_array_sort(names, compare_names);
    g_autofree char *found = g_strjoinv(" ", (GStrv)names->pdata);
    if (!g_str_equal(found, expected) || count != names->len)
        fail_msg("%s:%d: %s finds \"%s\" and counts %d, not \"%s\"", file, line, query, found, (int)count, expected);
}

static void assert_finds_by_id(DsIndex *index, const char *field, const char *name, const char *expected)
{
    g_autofree char *id = id_of(name), *query = g_strconcat(field, ":", id, NULL);
    g_autofree char *as_shown = g_strdup_printf("%s:%.*s", field, DS_SHORT_ID, id);
    assert_finds(index, query, expected);
    assert_finds(index, as_shown, expected);
}

static GPtrArray *search(DsIndex *index, const char *query, DsSearch how, const char *expected)
{
    g_autoptr(DsQuery) parsed = parse(query);
    GPtrArray *hits = NULL;
    how.query = parsed;
    sync_index(index);
    assert_done(hits = index->search(index, &how, NULL, &error));
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < hits->len; i++)
        g_string_append_printf(names, "%s%s", i ? " " : "", ((DsHit *)hits->pdata[i])->document->name);
    assert_string_equal(names->str, expected);
    return hits;
}

static void assert_order(DsIndex *index, const char *query, DsSearch how, const char *expected)
{
    g_ptr_array_unref(search(index, query, how, expected));
}

static void assert_facet(DsIndex *index, const char *query, const char *field, guint limit, const char *expected)
{
    g_autoptr(DsQuery) parsed = query ? parse(query) : NULL;
    g_autoptr(GPtrArray) buckets = NULL;
    sync_index(index);
    assert_done(buckets = index->facet(index, parsed, field, limit, &error));
    g_autoptr(GString) shown = g_string_new(NULL);
    for (guint i = 0; i < buckets->len; i++) {
        const DsBucket *bucket = buckets->pdata[i];
        g_string_append_printf(shown, "%s%s=%d", i ? " " : "", bucket->value, (int)bucket->count);
    }
    assert_string_equal(shown->str, expected);
}

static void tag(DsIndex *index, const char *name, const char *content, const char *person)
{
    g_autoptr(DsDocument) document = sample_document(name, content);
    g_autofree char *key = g_strconcat(name, person, NULL), *id = id_of(key);
    g_autoptr(GArray) offsets = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(gint32)), (gint32[]){0, 70000}, 2);
    DsEntity entity = {id, (char *)person, "PERSON", "SPACY", offsets};
    g_autoptr(GPtrArray) entities = g_ptr_array_new();
    g_ptr_array_add(entities, &entity);
    sync_index(index);
    assert_done(index->write_entities(index, document, "SPACY", entities, &error));
}

static void put_library(DsIndex *index)
{
    DsDocument *mail = sample_document("mail", "Please wire the money to Panama before Friday.");
    replace(&mail->content_type, "message/rfc822");
    ds_metadata_set(mail->metadata, DS_META_SUBJECT, "Quiet transfer");
    ds_metadata_set(mail->metadata, DS_META_FROM, "Ana Ruiz <ana@example.org>");
    ds_metadata_set(mail->metadata, DS_META_TO, "Bo Chen <bo@example.com>");
    ds_metadata_set(mail->metadata, DS_META_RAW_HEADER_PREFIX "Organization", "Blue Pigeon");
    ds_metadata_set_date(mail->metadata, DS_META_CREATED, "2019-04-30T23:59:59Z");
    put_document(index, mail);

    DsDocument *deed = child_of("mail", "deed", "La société écran détient un compte à Panama.");
    replace(&deed->content_type, "application/pdf");
    replace(&deed->language, "FRENCH");
    deed->length = 5 << 20;
    ds_metadata_set_date(deed->metadata, DS_META_CREATED, "2017-01-01");
    put_document(index, deed);

    DsDocument *vault = sample_document("vault", "");
    replace(&vault->path, "/leak/private/vault");
    vault->state = DS_STATE_LOCKED;
    vault->reason = g_strdup("it needs a password");
    put_document(index, vault);
    put_document(index, sample_document("memo", "The money left Cyprus; nobody would wire it back."));
}

static void a_document_comes_back_as_it_was_written(void **state)
{
    g_autoptr(DsDocument) written = child_of("box", "scan", "page one\npage twö");
    replace(&written->path, "/leak/caf\xe9");
    written->pages = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(guint32)), (guint32[]){0, 9}, 2);
    written->state = DS_STATE_PARTIAL;
    written->reason = g_strdup("page 3 is damaged");
    written->ocr = TRUE;
    ds_metadata_add(written->metadata, DS_META_CREATOR, "One");
    ds_metadata_add(written->metadata, DS_META_CREATOR, "Two, Jr");
    put_document(INDEX, ds_document_copy(written));

    g_autoptr(DsDocument) read = get(INDEX, "scan"), missing = get(INDEX, "box");
    assert_null(missing);
    g_clear_pointer(&read->tags, g_strfreev);
    g_clear_pointer(&read->ner_tags, g_strfreev);
    g_autoptr(GByteArray) before = g_byte_array_new(), after = g_byte_array_new();
    ds_document_pack(written, before);
    ds_document_pack(read, after);
    assert_int_equal(after->len, before->len);
    assert_memory_equal(after->data, before->data, before->len);
}

static void synced_writes_survive_reopening(void **state)
{
    Backend *backend = *state;
    put_document(INDEX, sample_document("a", "kept"));
    sync_index(INDEX);
    g_autofree char *identity = g_strdup(INDEX->identity);
    ds_index_close(INDEX);
    INDEX = backend->open(backend->name, backend->data);
    assert_string_equal(INDEX->identity, identity);
    assert_finds(INDEX, "kept", "a");
}

static void put_version(DsIndex *index, const char *content, guint64 version)
{
    DsDocument *document = sample_document("a", content);
    document->version = version;
    put_document(index, document);
}

static void a_version_from_the_future_gives_way_to_the_present(void **state)
{
    guint64 now = g_get_real_time();
    put_version(INDEX, "ahead", now + G_TIME_SPAN_DAY);
    put_version(INDEX, "late", now + G_TIME_SPAN_HOUR);
    assert_finds(INDEX, "ahead", "a");
    put_version(INDEX, "present", now);
    assert_finds(INDEX, "present", "a");
}

static void a_write_replaces_all_but_a_higher_version(void **state)
{
    put_version(INDEX, "first", 5);
    sync_index(INDEX);
    put_version(INDEX, "second", 5);
    put_version(INDEX, "third", 6);
    put_version(INDEX, "late", 4);
    assert_finds(INDEX, "first second late", "");
    assert_finds(INDEX, "third", "a");
    assert_facet(INDEX, NULL, "state", 0, "read=1");
}

static void a_patch_changes_only_its_fields(void **state)
{
    put_document(INDEX, sample_document("a", "text"));
    g_autoptr(DsDocument) values = sample_document("a", "ignored"), missing = sample_document("b", "");
    values->children = 7;
    values->state = DS_STATE_PARTIAL;
    values->reason = g_strdup("one is lost");
    assert_done(INDEX->patch(INDEX, values, DS_PATCH_CHILDREN, &error));
    assert_done(INDEX->patch(INDEX, missing, DS_PATCH_STATE, &error));
    assert_finds(INDEX, "state:read", "a");
    put_document(INDEX, sample_document("a", "text"));
    assert_done(INDEX->patch(INDEX, values, DS_PATCH_STATE | DS_PATCH_CATEGORY, &error));

    g_autoptr(DsDocument) read = get(INDEX, "a");
    assert_int_equal(read->children, 7);
    assert_string_equal(read->reason, "one is lost");
    assert_string_equal(read->content, "text");
    assert_finds(INDEX, "state:partial", "a");
    assert_facet(INDEX, NULL, "state", 0, "partial=1");
}

static gboolean describe_entity(const char *document_id, const DsEntity *entity, gpointer out)
{
    g_string_append_printf(out, "%.4s %s %s %s %d;", document_id, entity->mention, entity->category, entity->extractor,
                           g_array_index(entity->offsets, gint32, 1));
    return TRUE;
}

static void entities_last_as_long_as_their_text(void **state)
{
    put_document(INDEX, sample_document("a", "Zoë wrote"));
    put_document(INDEX, sample_document("b", "new text"));
    tag(INDEX, "a", "Zoë wrote", "Zoë");
    tag(INDEX, "b", "old text", "Nobody");
    put_document(INDEX, sample_document("a", "Zoë wrote"));
    assert_finds(INDEX, "nerTags:SPACY", "a");
    assert_finds(INDEX, "NOT nerTags:SPACY", "b");
    assert_finds(INDEX, "person:ZOE", "a");
    assert_finds(INDEX, "entity:zo*", "a");
    assert_finds(INDEX, "location:zoe entity:nobody", "");
    g_autoptr(GString) entities = g_string_new(NULL);
    assert_done(INDEX->scroll_entities(INDEX, NULL, describe_entity, entities, &error));
    assert_string_equal(entities->str, "54a5 Zoë PERSON SPACY 70000;");

    put_document(INDEX, sample_document("a", "recognised again"));
    assert_finds(INDEX, "nerTags:SPACY entity:zoe", "");
    assert_facet(INDEX, NULL, "entity:PERSON", 0, "");
}

static gboolean describe_duplicate(const DsDuplicate *duplicate, gpointer out)
{
    g_string_append_printf(out, "%s;", duplicate->path);
    return TRUE;
}

static void assert_duplicates(DsIndex *index, const char *document_id, const char *expected)
{
    g_autoptr(GString) paths = g_string_new(NULL);
    sync_index(index);
    assert_done(index->scroll_duplicates(index, document_id, describe_duplicate, paths, &error));
    assert_string_equal(paths->str, expected);
}

static void a_duplicates_path_finds_its_document(void **state)
{
    g_autofree char *id = id_of("copy"), *original = id_of("a"), *other = id_of("b");
    DsDuplicate duplicate = {id, "/leak/backup/second copy", original};
    assert_done(INDEX->write_duplicate(INDEX, &duplicate, &error));
    assert_done(INDEX->write_duplicate(INDEX, &duplicate, &error));
    put_document(INDEX, sample_document("a", "text"));
    assert_duplicates(INDEX, NULL, "/leak/backup/second copy;");
    assert_duplicates(INDEX, original, "/leak/backup/second copy;");
    assert_duplicates(INDEX, other, "");
    assert_finds(INDEX, "backup", "a");
    assert_finds(INDEX, "path:backup AND text", "a");
    assert_finds(INDEX, "content:backup", "");
    assert_finds(INDEX, "path:/leak/backup", "a");
    assert_finds(INDEX, "path:\"/leak/backup/second copy\"", "a");
    assert_finds(INDEX, "path:*/backup/*", "a");
    assert_finds(INDEX, "dirname:/leak/backup", "a");
    assert_finds(INDEX, "path:/leak/back", "");
    assert_finds(INDEX, "text -path:/leak/backup", "");

    assert_done(INDEX->remove_duplicate(INDEX, &duplicate, &error));
    assert_duplicates(INDEX, NULL, "");
    assert_finds(INDEX, "backup", "");
}

static void a_duplicates_place_finds_all_that_is_in_its_document(void **state)
{
    g_autofree char *id = id_of("copy"), *original = id_of("box");
    DsDuplicate duplicate = {id, "/backup/old files/Zoë/2", original};
    assert_done(INDEX->write_duplicate(INDEX, &duplicate, &error));
    g_autofree char *twin = id_of("twin");
    assert_done(INDEX->write_duplicate(INDEX, &(DsDuplicate){twin, "/backup/old files/Zoë/3", original}, &error));
    put_document(INDEX, sample_document("box", "outer"));
    put_document(INDEX, child_of("box", "inner", "inner"));
    put_document(INDEX, sample_document("other", "inner"));
    static const char *const there[] = {"path:/backup",       "path:*/Zo?/*",    "path:*/old?files/*",
                                        "dirname:/backup/*ë", "dirname:*files*", "path:\"/backup/old files/Zoë/2\""};
    for (gsize i = 0; i < G_N_ELEMENTS(there); i++)
        assert_finds(INDEX, there[i], "box inner");
    assert_finds(INDEX, "path:/back*20* OR dirname:/backup OR dirname:*files OR path:*/Zo?ë/*", "");
    static const char *const words[] = {"path:backup", "path:Zoë",   "path:\"old files\"",
                                        "path:b?ckup", "path:back*", "path:bakcup~"};
    for (gsize i = 0; i < G_N_ELEMENTS(words); i++)
        assert_finds(INDEX, words[i], "box inner");
    assert_finds(INDEX, "path:\"files old\" OR path:back", "");
    assert_finds(INDEX, "content:inner -path:backup", "other");
    assert_finds(INDEX, "content:inner -path:/backup", "other");
    assert_finds(INDEX, "title:2", "box");
    assert_order(INDEX, "content:inner AND path:/backup", (DsSearch){0}, "inner");
    assert_facet(INDEX, "path:/backup", "language", 0, "ENGLISH=2");
}

static void removing_a_root_spares_its_descendants(void **state)
{
    put_library(INDEX);
    tag(INDEX, "mail", "Please wire the money to Panama before Friday.", "Friday");
    assert_facet(INDEX, NULL, "entity:PERSON", 0, "Friday=1");
    g_autofree char *id = id_of("mail");
    assert_done(INDEX->remove(INDEX, id, id, &error));
    assert_done(INDEX->remove(INDEX, id, id, &error));
    assert_finds(INDEX, "panama", "deed");
    assert_facet(INDEX, NULL, "entity:PERSON", 0, "");
    assert_facet(INDEX, NULL, "state", 0, "read=2 locked=1");
}

static void clearing_leaves_an_empty_index_with_another_identity(void **state)
{
    put_library(INDEX);
    sync_index(INDEX);
    g_autofree char *identity = g_strdup(INDEX->identity);
    assert_done(INDEX->clear(INDEX, &error));
    assert_string_not_equal(INDEX->identity, identity);
    assert_finds(INDEX, "*", "");
    put_document(INDEX, sample_document("a", "anew"));
    assert_finds(INDEX, "*", "a");
}

static void words_combine(void **state)
{
    static const char *const cases[][2] = {
        {"PANAMA", "deed mail"},
        {"societe", "deed"},
        {"panama cyprus", "deed mail memo"},
        {"panama AND money", "mail"},
        {"panama -money", "deed"},
        {"+money cyprus", "mail memo"},
        {"NOT money", "deed vault"},
        {"cyprus OR NOT money", "deed memo vault"},
        {"(panama OR cyprus) AND wire", "mail memo"},
        {"\"wire the money\"", "mail"},
        {"\"money the wire\"", ""},
        {"\"wire panama\"~3", "mail"},
        {"\"wire panama\"~2", ""},
        {"\"panama wire\"~3", "mail"},
        {"\"panama wire\"~2", ""},
        {"\"please money friday\"~5", "mail"},
        {"\"please money friday\"~4", ""},
        {"pan*", "deed mail"},
        {"*prus", "memo"},
        {"m?ney", "mail memo"},
        {"cypurs~", "memo"},
        {"cipras~1", ""},
        {"cipras~2", "memo"},
        {"ana@example.org", "mail"},
        {"vault", "vault"},
    };
    put_library(INDEX);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_finds(INDEX, cases[i][0], cases[i][1]);
}

static void fields_narrow_a_search(void **state)
{
    static const char *const cases[][2] = {
        {"from:ruiz", "mail"},
        {"from:chen", ""},
        {"to:chen", "mail"},
        {"title:quiet", "mail"},
        {"content:quiet", ""},
        {"name:deed", "deed"},
        {"path:private", "vault"},
        {"path:/leak/mail", "deed mail"},
        {"path:/leak/private", "vault"},
        {"dirname:/leak", "deed mail memo"},
        {"dirname:/leak/", "deed mail memo"},
        {"type:pdf", "deed"},
        {"type:email", "mail"},
        {"contentType:text/plain", "memo vault"},
        {"language:fr", "deed"},
        {"state:locked", "vault"},
        {"extractionLevel:0", "mail memo vault"},
        {"size:>1M", "deed"},
        {"date:2019-04", "mail"},
        {"date:[2017 TO 2019-04-30}", "deed"},
        {"date:>2017", "mail"},
        {"_exists_:date", "deed mail"},
        {"_exists_:parentDocument", "deed"},
        {"tags:urgent", ""},
        {"metadata.tika_metadata_message_raw_header_organization:pigeon", "mail"},
        {"metadata.tika_metadata_dc_subject:pigeon", ""},
        {"panama AND NOT level:0", "deed"},
    };
    put_library(INDEX);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_finds(INDEX, cases[i][0], cases[i][1]);
    assert_finds_by_id(INDEX, "id", "deed", "deed");
    assert_finds_by_id(INDEX, "rootDocument", "mail", "deed mail");
    assert_finds_by_id(INDEX, "rootDocument", "deed", "");
    assert_finds_by_id(INDEX, "parentDocument", "mail", "deed");
    assert_finds_by_id(INDEX, "digest", "memo", "memo");
}

static void hits_are_sorted_and_paged(void **state)
{
    put_library(INDEX);
    assert_order(INDEX, "panama OR vault", (DsSearch){.sort = "date"}, "deed mail vault");
    assert_order(INDEX, "panama OR vault", (DsSearch){.sort = "-date"}, "mail deed vault");
    assert_order(INDEX, "*", (DsSearch){.sort = "-size", .offset = 1, .limit = 2}, "memo mail");
    assert_order(INDEX, "level:0", (DsSearch){.sort = "-path", .limit = 1}, "vault");
    assert_order(INDEX, "*", (DsSearch){.sort = "title"}, "deed memo mail vault");
    assert_order(INDEX, "*", (DsSearch){.offset = 4, .limit = 2}, "");
    assert_order(INDEX, "money left", (DsSearch){0}, "memo mail");
    guint64 total = 0;
    g_autoptr(GPtrArray) hits = NULL;
    assert_done(hits = INDEX->search(INDEX, &(DsSearch){.limit = 1}, &total, &error));
    assert_int_equal(total, 4);
}

static void a_hit_shows_its_passage_and_page(void **state)
{
    g_autofree char *filler = g_strnfill(1000, '\n'), *content = g_strconcat("Cover", filler, "for Zoë only", NULL);
    DsDocument *document = sample_document("a", content);
    document->pages = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(guint32)), (guint32[]){0, 500}, 2);
    put_document(INDEX, document);
    g_autoptr(GPtrArray) hits = search(INDEX, "zoe", (DsSearch){0}, "a");
    const DsHit *hit = hits->pdata[0];
    assert_null(hit->document->content);
    assert_string_equal(hit->snippet, "Cover for Zoë only");
    assert_int_equal(hit->page, 2);
    assert_memory_equal(hit->highlights->data, (&(DsSpan){10, 14}), sizeof(DsSpan));
}

static void identical_copies_fold_into_one_hit(void **state)
{
    enum {
        ATTACHED = 400
    };
    g_autofree char *logo = id_of("logo"), *id = id_of("duplicate");
    put_document(INDEX, sample_document("logo", "acme"));
    assert_done(INDEX->write_duplicate(INDEX, &(DsDuplicate){id, "/leak/other", logo}, &error));
    for (guint i = 0; i < ATTACHED; i++) {
        g_autofree char *name = g_strdup_printf("attached%u", i);
        DsDocument *copy = child_of("mail", name, "acme");
        replace(&copy->digest, logo);
        put_document(INDEX, copy);
    }
    put_document(INDEX, sample_document("zine", "acme again"));
    g_autoptr(GPtrArray) hits =
        search(INDEX, "acme", (DsSearch){.sort = "path", .limit = 2, .fold_copies = TRUE}, "logo zine");
    assert_int_equal(((DsHit *)hits->pdata[0])->copies, ATTACHED + 1);
    assert_int_equal(((DsHit *)hits->pdata[1])->copies, 0);
    assert_order(INDEX, "acme", (DsSearch){.sort = "path", .offset = 1, .limit = 5, .fold_copies = TRUE}, "zine");
}

static void facets_count_the_matching_documents(void **state)
{
    put_library(INDEX);
    assert_facet(INDEX, NULL, "language", 0, "ENGLISH=3 FRENCH=1");
    assert_facet(INDEX, NULL, "contentType", 1, "text/plain=2");
    assert_facet(INDEX, NULL, "dirname", 0, "/leak=3 /leak/private=1");
    assert_facet(INDEX, "money", "month", 0, "2019-04=1");
    assert_facet(INDEX, "NOT panama", "state", 0, "locked=1 read=1");
}

static gboolean note_language(DsDocument *document, gpointer initials)
{
    assert_string_equal(document->content, "text");
    g_string_append_c(initials, document->language[0]);
    return TRUE;
}

static gboolean stop_at_once(DsDocument *document, gpointer visits)
{
    assert_null(document->content);
    ++*(guint *)visits;
    return FALSE;
}

static void a_scroll_can_be_sliced_grouped_and_stopped(void **state)
{
    for (guint i = 0; i < 30; i++) {
        DsDocument *document = sample_document((char[]){(char)('A' + i), '\0'}, "text");
        replace(&document->language, i % 2 ? "FRENCH" : "GERMAN");
        put_document(INDEX, document);
    }
    sync_index(INDEX);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint slice = 0; slice < 3; slice++)
        assert_done(INDEX->scroll(INDEX, &(DsScroll){.slice = slice, .slices = 3}, collect_name, names, &error));
    g_ptr_array_sort(names, compare_names);
    assert_int_equal(names->len, 30);
    for (guint i = 0; i < names->len; i++)
        assert_int_equal(*(char *)names->pdata[i], 'A' + i);

    g_autoptr(GString) initials = g_string_new(NULL);
    DsScroll grouped = {.by_language = TRUE, .with_content = TRUE};
    assert_done(INDEX->scroll(INDEX, &grouped, note_language, initials, &error));
    assert_int_equal(initials->len, 30);
    assert_int_equal(strspn(initials->str, (char[]){initials->str[0], '\0'}), 15);

    guint visits = 0;
    assert_done(INDEX->scroll(INDEX, &(DsScroll){0}, stop_at_once, &visits, &error));
    assert_int_equal(visits, 1);
}

static gpointer write_and_sync_many(gpointer data)
{
    DsIndex *index = data;
    GError *error = NULL;
    for (guint i = 1; i <= 100 && !error; i++) {
        g_autofree char *name = g_strdup_printf("%p-%u", (void *)g_thread_self(), i);
        g_autoptr(DsDocument) document = sample_document(name, "crowd");
        if (index->write(index, document, &error) && i % 20 == 0)
            index->sync(index, &error);
    }
    return error;
}

static void threads_and_handles_write_at_once(void **state)
{
    Backend *backend = *state;
    g_autoptr(DsIndex) other = backend->open(backend->name, backend->data);
    GThread *threads[4];
    for (gsize i = 0; i < G_N_ELEMENTS(threads); i++)
        threads[i] = g_thread_new("writer", write_and_sync_many, i % 2 ? other : INDEX);
    g_autoptr(DsQuery) query = parse("crowd");
    guint64 count = 0;
    assert_done(INDEX->count(INDEX, query, &count, &error));
    for (gsize i = 0; i < G_N_ELEMENTS(threads); i++)
        assert_no_error(g_thread_join(threads[i]));
    assert_done(other->count(other, query, &count, &error));
    assert_int_equal(count, 400);
}

static int open_index(void **state)
{
    Backend *backend = *state;
    g_snprintf(backend->name, sizeof backend->name, "contract-%u", ++backend->opened);
    backend->index = backend->open(backend->name, backend->data);
    return backend->index ? 0 : -1;
}

static int close_index(void **state)
{
    ds_index_close(INDEX);
    return 0;
}

int run_index_contract(const char *group, IndexOpener open, gpointer data)
{
    Backend backend = {.open = open, .data = data};
#define TEST(name) cmocka_unit_test_prestate_setup_teardown(name, open_index, close_index, &backend)
    const struct CMUnitTest tests[] = {
        TEST(a_document_comes_back_as_it_was_written),
        TEST(synced_writes_survive_reopening),
        TEST(a_write_replaces_all_but_a_higher_version),
        TEST(a_version_from_the_future_gives_way_to_the_present),
        TEST(a_patch_changes_only_its_fields),
        TEST(entities_last_as_long_as_their_text),
        TEST(a_duplicates_path_finds_its_document),
        TEST(a_duplicates_place_finds_all_that_is_in_its_document),
        TEST(removing_a_root_spares_its_descendants),
        TEST(clearing_leaves_an_empty_index_with_another_identity),
        TEST(words_combine),
        TEST(fields_narrow_a_search),
        TEST(hits_are_sorted_and_paged),
        TEST(a_hit_shows_its_passage_and_page),
        TEST(identical_copies_fold_into_one_hit),
        TEST(facets_count_the_matching_documents),
        TEST(a_scroll_can_be_sliced_grouped_and_stopped),
        TEST(threads_and_handles_write_at_once),
    };
    return cmocka_run_group_tests_name(group, tests, NULL, NULL);
}
