#include "engine/error.h"
#include "store/index/query.h"
#include "tests/support/testing.h"

static const char *const field_names[DS_FIELD_COUNT] = {
    [DS_FIELD_ANY] = "",
    [DS_FIELD_CONTENT] = "content:",
    [DS_FIELD_FROM] = "from:",
    [DS_FIELD_PATH] = "path:",
    [DS_FIELD_PATH_WORDS] = "words:",
    [DS_FIELD_CONTENT_TYPE] = "type:",
    [DS_FIELD_CATEGORY] = "category:",
    [DS_FIELD_LANGUAGE] = "language:",
    [DS_FIELD_NER_TAGS] = "ner:",
    [DS_FIELD_LENGTH] = "size:",
    [DS_FIELD_LEVEL] = "level:",
    [DS_FIELD_CREATED] = "date:",
};

static void show_bound(GString *out, DsField field, gint64 bound)
{
    if (bound == G_MININT64 || bound == G_MAXINT64)
        return;
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(bound / 1000);
    g_autofree char *text =
        field == DS_FIELD_CREATED ? g_date_time_format(time, "%FT%T") : g_strdup_printf("%" G_GINT64_FORMAT, bound);
    g_string_append(out, text);
}

static void show(GString *out, const DsQuery *query)
{
    static const char *const kinds[] = {"and", "or", "not", "maybe", "", "wild", "fuzzy", "is", "in", "has"};
    g_string_append_printf(out, "%s(%s%s", kinds[query->kind], field_names[query->field],
                           query->text ? query->text : "");
    for (guint i = 0; query->children && i < query->children->len; i++)
        show(g_string_append(out, i ? " " : ""), query->children->pdata[i]);
    if (query->kind == DS_QUERY_RANGE) {
        show_bound(out, query->field, query->low);
        show_bound(g_string_append(out, ".."), query->field, query->high);
    }
    g_string_append_printf(out, query->distance ? ")~%u" : ")", query->distance);
    if (query->boost != 1)
        g_string_append_printf(out, "^%g", query->boost);
}

static void assert_trees(const char *const cases[][2], gsize count)
{
    for (gsize i = 0; i < count; i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(DsQuery) query = ds_query_parse(cases[i][0], &error);
        assert_no_error(error);
        g_autoptr(GString) shown = g_string_new(NULL);
        show(shown, query);
        assert_string_equal(shown->str, cases[i][1]);
    }
}

static void operators_bind_as_in_logic(void **state)
{
    static const char *const cases[][2] = {
        {" ", "and()"},
        {"*:*", "and()"},
        {"a b", "and(or((a) (b)) maybe((a b)^3))"},
        {"a OR b", "or((a) (b))"},
        {"a || b && c", "or((a) and((b) (c)))"},
        {"(a OR b) AND NOT c", "and(or((a) (b)) not((c)))"},
        {"a NOT b -c !(d)", "and((a) and(not((b)) not((c)) not((d))))"},
        {"a OR NOT b", "or((a) not((b)))"},
        {"NOT NOT a", "(a)"},
        {"+a b", "and((a) maybe((b)))"},
        {"from:(a OR content:b)^2", "or((from:a) (content:b))^2"},
        {"ANDORRA AND NOTARY", "and((ANDORRA) (NOTARY))"},
    };
    assert_trees(cases, G_N_ELEMENTS(cases));
}

static void text_is_taken_as_it_is_typed(void **state)
{
    static const char *const cases[][2] = {
        {"O'Brien", "(O'Brien)"},
        {"<j.doe+x@example.org>", "(<j.doe+x@example.org>)"},
        {"12/345-678:9", "(12/345-678:9)"},
        {"https://example.org/~a?b=1", "(https://example.org/~a?b=1)"},
        {"C:\\Users\\ana", "(C:\\Users\\ana)"},
        {"ab:cd:ef", "(ab:cd:ef)"},
        {"Re: - &", "(Re:)"},
        {"{3f25-04e0}", "({3f25-04e0})"},
        {"[draft]", "([draft])"},
        {"5\"", "(5\")"},
        {"a\\*b\\ c", "(a*b c)"},
        {"“a b”", "(a b)"},
        {"\"a \\\"b\\\" OR\"~5", "(a \"b\" OR)~5"},
        {"a\\?b*", "wild(a\\?b*)"},
        {"smith~ OR smithers~ OR smithers~1 OR li~", "or(fuzzy(smith)~1 fuzzy(smithers)~2 fuzzy(smithers)~1 (li))"},
    };
    assert_trees(cases, G_N_ELEMENTS(cases));
}

static void fields_read_their_own_kind_of_value(void **state)
{
    static const char *const cases[][2] = {
        {"FROM: ana", "(from:ana)"},
        {"from:*", "has(from:)"},
        {"type:Document", "and()"},
        {"type:document", "is(category:DOCUMENT)"},
        {"type:.TXT", "is(type:text/plain)"},
        {"type:xlsm", "is(type:application/vnd.ms-excel.sheet.macroenabled.12)"},
        {"type:ost", "is(type:application/vnd.ms-outlook-pst)"},
        {"type:tar", "wild(type:application/x-*tar)"},
        {"type:jar", "is(type:application/java-archive)"},
        {"type:pdf", "wild(type:*pdf*)"},
        {"contentType:application\\/pdf", "is(type:application/pdf)"},
        {"contentType:image/*", "wild(type:image/*)"},
        {"language:fra", "is(language:FRENCH)"},
        {"path:bank", "(words:bank)"},
        {"path:\"/a b*\"", "or(is(path:/a b*) wild(path:/a b\\*/*))"},
        {"path:*/tax/*", "wild(path:*/tax/*)"},
        {"status:INDEXED", "not(has(ner:))"},
        {"size:>=1.5kB", "in(size:1536..)"},
        {"level:{0 TO 3}", "in(level:1..2)"},
        {"date:2020-02", "in(date:2020-02-01T00:00:00..2020-02-29T23:59:59)"},
        {"date:2018..2019/06/30", "in(date:2018-01-01T00:00:00..2019-06-30T23:59:59)"},
        {"date:<2019", "in(date:..2018-12-31T23:59:59)"},
        {"creationDate:[1556668800000 TO *]", "in(date:2019-05-01T00:00:00..)"},
        {"date:>2019-05-01T02:00:00+02:00", "in(date:2019-05-01T00:00:01..)"},
        {"metadata.tika_metadata_dcterms_created:>2019", "in(date:2020-01-01T00:00:00..)"},
    };
    assert_trees(cases, G_N_ELEMENTS(cases));
}

static void json_clauses_give_the_same_trees(void **state)
{
    static const char *const cases[][2] = {
        {"{\"term\":{\"language\":\"FRENCH\"}}", "is(language:FRENCH)"},
        {"{\"term\":{\"extractionLevel\":{\"value\":0}}}", "in(level:0..0)"},
        {"{\"terms\":{\"nerTags\":[\"EMAIL\",\"SPACY\"]}}", "or(is(ner:EMAIL) is(ner:SPACY))"},
        {"{\"match\":{\"content\":\"a & b*\"}}", "or((content:a) (content:b*))"},
        {"{\"match\":{\"content\":{\"query\":\"a b\",\"operator\":\"AND\"}}}", "and((content:a) (content:b))"},
        {"{\"range\":{\"contentLength\":{\"gt\":1,\"lte\":9}}}", "in(size:2..9)"},
        {"{\"query_string\":{\"query\":\"a b\",\"default_operator\":\"AND\",\"default_field\":\"content\"}}",
         "and((content:a) (content:b))"},
        {"{\"bool\":{\"should\":[{\"match\":{\"content\":\"a\"}}],\"must_not\":{\"exists\":{\"field\":\"nerTags\"}}}}",
         "and(or(or((content:a))) not(or(has(ner:))))"},
        {"{\"bool\":{\"filter\":{\"match_all\":{}},\"should\":{\"term\":{\"content\":\"a\"}}}}",
         "and(and() maybe(or((content:a))))"},
    };
    assert_trees(cases, G_N_ELEMENTS(cases));
}

static void assert_mistake(const char *text, const char *wanted)
{
    g_autoptr(GError) error = NULL;
    assert_null(ds_query_parse(text, &error));
    assert_true(g_error_matches(error, DS_ERROR, DS_ERROR_USAGE));
    assert_contains(error->message, wanted);
}

static void a_mistake_is_pointed_at(void **state)
{
    static const char *const cases[][2] = {
        {"a \"b", "never closed\n  a \"b\n    ^"},
        {"东京 (b", "never closed\n  东京 (b\n       ^"},
        {"a\x1b) b", "never opened\n  a ) b\n    ^"},
        {"a AND", "AND needs something after it\n  a AND\n    ^"},
        {"OR a", "both sides"},
        {"a ()", "empty"},
        {"autor:ana", "did you mean \"author\"?"},
        {"from:", "needs a value"},
        {"from:€", "no letter or digit"},
        {"€ %", "no letter or digit"},
        {"date:yesterday", "not a date such as 2019, 2019-04 or 2019-04-30\n  date:yesterday\n       ^"},
        {"date:2019-13", "not a date"},
        {"date:[2019 2020]", "a range is written"},
        {"date:[2020 TO 2019]", "ends before it starts"},
        {"title:[a TO b]", "dates or numbers"},
        {"size:big", "not a number"},
        {"language:klingon", "not a language"},
        {"state:open", "not a state"},
        {"smith~5", "1 or 2 edits"},
        {"smith~0.8", "whole number"},
        {"\"a b\"~", "how many words"},
        {"sm*th~", "not both"},
        {"/sm[iy]th/", "regular expressions"},
        {"caf\xe9", "not UTF-8"},
        {"{\"term\":", "not valid JSON"},
        {"{\"has_child\":{}}", "\"has_child\" is not supported"},
        {"{\"bool\":{\"must\":{\"match\":{\"content\":{\"query\":\"a\",\"fuzziness\":1}}}}}",
         "bool: match: the parameter \"fuzziness\""},
        {"{\"terms\":{\"language\":\"FRENCH\"}}", "a list"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_mistake(cases[i][0], cases[i][1]);
    g_autofree char *deep = g_strnfill(100000, '(');
    assert_mistake(deep, "too many brackets");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operators_bind_as_in_logic),
        cmocka_unit_test(text_is_taken_as_it_is_typed),
        cmocka_unit_test(fields_read_their_own_kind_of_value),
        cmocka_unit_test(json_clauses_give_the_same_trees),
        cmocka_unit_test(a_mistake_is_pointed_at),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
