#include "stages/extract/formats/office_xml/walk.h"

#include "stages/extract/formats/office_binary/field.h"

#define CACHE_BITS 7
#define HASH_FACTOR G_GUINT64_CONSTANT(0x9e3779b97f4a7c15)
#define ASIDE_LIMIT (1 << 20)

#define OOXML(transitional, strict, id)                      \
    {"http://schemas.openxmlformats.org/" transitional, id}, \
    {                                                        \
        "http://purl.oclc.org/ooxml/" strict, id             \
    }
#define ODF(name, old_name, id)                                 \
    {"urn:oasis:names:tc:opendocument:xmlns:" name ":1.0", id}, \
    {                                                           \
        "http://openoffice.org/2000/" old_name, id              \
    }

static const DsXmlNamespace namespaces[] = {
    OOXML("wordprocessingml/2006/main", "wordprocessingml/main", DS_NS_WORD),
    OOXML("spreadsheetml/2006/main", "spreadsheetml/main", DS_NS_SHEET),
    OOXML("presentationml/2006/main", "presentationml/main", DS_NS_SLIDE),
    OOXML("drawingml/2006/main", "drawingml/main", DS_NS_DRAWING),
    OOXML("drawingml/2006/chart", "drawingml/chart", DS_NS_CHART),
    OOXML("officeDocument/2006/math", "officeDocument/math", DS_NS_MATH),
    OOXML("officeDocument/2006/relationships", "officeDocument/relationships", DS_NS_RELATIONSHIP),
    {"http://schemas.openxmlformats.org/markup-compatibility/2006", DS_NS_COMPATIBILITY},
    {"http://schemas.microsoft.com/office/word/2003/wordml", DS_NS_WORD},
    {"http://schemas.microsoft.com/office/word/2003/auxHint", DS_NS_WORD_2003_HINT},
    {"http://schemas.microsoft.com/office/drawing/2014/chartex", DS_NS_CHART},
    {"http://schemas.microsoft.com/office/visio/2012/main", DS_NS_VISIO},
    {"urn:schemas-microsoft-com:vml", DS_NS_VML},
    ODF("office", "office", DS_NS_ODF_OFFICE),
    ODF("text", "text", DS_NS_ODF_TEXT),
    ODF("table", "table", DS_NS_ODF_TABLE),
    ODF("drawing", "drawing", DS_NS_ODF_DRAW),
    {0},
};

typedef struct {
    const DsRule *rule;
    DsRuleFlags outer_flags;
} Frame;

typedef struct {
    const char *name; /* the parser interns names, so the pointer tells them apart */
    int ns;
    const DsRule *rule;
} Known;

typedef struct {
    DsWalk *walk;
    GArray *frames; /* by depth */
    Known cache[1 << CACHE_BITS][2];
} Parse;

void ds_walk_write(DsWalk *walk, const char *utf8, gssize size)
{
    if (!(walk->flags & DS_RULE_ASIDE))
        ds_text_append(walk->text, utf8, size);
    else if (utf8 && g_string_append_len(walk->aside, utf8, size)->len > ASIDE_LIMIT)
        ds_text_aside(walk->text, walk->aside);
}

static void end_aside_line(GString *aside)
{
    if (aside->len && (aside->str[aside->len - 1] == ' ' || aside->str[aside->len - 1] == '\t'))
        g_string_truncate(aside, aside->len - 1);
    ds_aside_break(aside);
}

void ds_walk_separate(DsWalk *walk, char separator)
{
    if (walk->flags & DS_RULE_ASIDE) {
        if (separator == '\n')
            end_aside_line(walk->aside);
        else if (walk->aside->len && !g_ascii_isspace(walk->aside->str[walk->aside->len - 1]))
            g_string_append_c(walk->aside, separator);
        return;
    }
    ds_text_separate(walk->text, separator);
    if (separator == '\n' && walk->aside->len) {
        end_aside_line(walk->aside);
        ds_text_aside(walk->text, walk->aside);
    }
}

void ds_walk_note(DsWalk *walk, const char *line)
{
    if (!line || !*line)
        return;
    end_aside_line(walk->aside);
    ds_aside_break(g_string_append(walk->aside, line));
    if (walk->aside->len > ASIDE_LIMIT)
        ds_text_aside(walk->text, walk->aside);
}

GBytes *ds_walk_decode(DsWalk *walk)
{
    gsize size = 0;
    guchar *bytes = g_base64_decode(walk->value->str, &size);
    return g_bytes_new_take(bytes, size);
}

void ds_on_page(DsXml *xml, gpointer walk)
{
    ds_text_page(((DsWalk *)walk)->text);
}

void ds_on_stop(DsXml *xml, gpointer walk)
{
    ds_xml_stop(xml);
}

void ds_on_picture(gpointer walk)
{
    g_autoptr(GBytes) picture = ds_walk_decode(walk);
    ds_show_picture(picture, ((DsWalk *)walk)->text);
}

static const DsRule *find_rule(const DsRule *rule, const DsXmlElement *element)
{
    for (; rule->name; rule++) {
        if ((rule->ns == element->ns || rule->ns == DS_ANY_NS) && *rule->name == *element->name &&
            g_str_equal(rule->name, element->name))
            return rule;
    }
    return NULL;
}

/* A name has two slots to choose from, so that two frequent ones seldom drive each other out. */
static const DsRule *rule_for(Parse *parse, const DsXmlElement *element)
{
    Known *pair = parse->cache[(GPOINTER_TO_SIZE(element->name) + element->ns) * HASH_FACTOR >> (64 - CACHE_BITS)];
    for (guint i = 0; i < 2; i++) {
        if (pair[i].name == element->name && pair[i].ns == element->ns)
            return pair[i].rule;
    }
    pair[1] = pair[0];
    pair[0] = (Known){element->name, element->ns, find_rule(parse->walk->rules, element)};
    return pair[0].rule;
}

static void on_start(DsXml *xml, const DsXmlElement *element, gpointer data)
{
    Parse *parse = data;
    DsWalk *walk = parse->walk;
    const DsRule *rule = rule_for(parse, element);
    if (element->depth >= parse->frames->len)
        g_array_set_size(parse->frames, 2 * element->depth + 16);
    g_array_index(parse->frames, Frame, element->depth) = (Frame){rule, walk->flags};
    if (!rule)
        return;
    if (rule->flags & DS_RULE_SKIP) {
        ds_xml_skip(xml);
        return;
    }
    if (rule->flags & DS_RULE_VALUE)
        g_string_truncate(walk->value, 0);
    /* Only a rule without flags may skip its element from `start`, since no end would take them back. */
    walk->flags |= rule->flags;
    if (rule->separator)
        ds_walk_separate(walk, rule->separator);
    walk->element = element;
    walk->rule = rule;
    if (rule->start)
        rule->start(xml, walk);
    for (gsize i = 0; i < G_N_ELEMENTS(rule->attributes) && rule->attributes[i]; i++)
        ds_walk_note(walk, ds_xml_attribute(xml, rule->attributes[i]));
}

static void on_end(DsXml *xml, const DsXmlElement *element, gpointer data)
{
    Parse *parse = data;
    DsWalk *walk = parse->walk;
    const Frame *frame = &g_array_index(parse->frames, Frame, element->depth);
    if (!frame->rule)
        return;
    walk->element = element;
    walk->rule = frame->rule;
    if (frame->rule->end)
        frame->rule->end(walk);
    if (frame->rule->separator)
        ds_walk_separate(walk, frame->rule->separator);
    walk->flags = frame->outer_flags;
    if (frame->rule->separator && ds_text_full(walk->text))
        ds_xml_stop(xml);
}

static void on_text(DsXml *xml, const char *utf8, gsize size, gpointer data)
{
    DsWalk *walk = ((Parse *)data)->walk;
    if (walk->flags & DS_RULE_VALUE) {
        if (walk->value->len < DS_PART_LIMIT)
            g_string_append_len(walk->value, utf8, (gssize)size);
    } else if (walk->flags & DS_RULE_TEXT) {
        ds_walk_write(walk, utf8, (gssize)size);
        if (ds_text_full(walk->text))
            ds_xml_stop(xml);
    }
}

gboolean ds_walk(DsWalk *walk, DsStream *stream, GError **error)
{
    static const DsXmlHandler handler = {namespaces, on_start, on_end, on_text};
    g_autoptr(GString) value = g_string_new(NULL);
    g_autoptr(GString) aside = g_string_new(NULL);
    g_autoptr(GArray) frames = g_array_new(FALSE, TRUE, sizeof(Frame));
    walk->value = value;
    walk->aside = aside;
    gboolean whole = ds_xml_parse(stream, &handler, &(Parse){walk, frames}, error);
    walk->flags = 0;
    if (walk->text)
        ds_walk_separate(walk, '\n');
    return whole;
}

gboolean ds_walk_part(DsWalk *walk, DsPackage *package, const char *name, GError **error)
{
    g_autoptr(DsStream) stream = ds_package_open(package, name, error);
    return stream && ds_walk(walk, stream, error);
}

gboolean ds_walk_source(DsWalk *walk, DsSource *source, GError **error)
{
    g_autoptr(DsStream) stream = ds_stream_new_range(source, 0, source->size);
    return ds_walk(walk, stream, error);
}

typedef struct {
    const char *uri, *name;
    char **attribute;
    gboolean found;
} Root;

static void on_root(DsXml *xml, const DsXmlElement *element, gpointer data)
{
    Root *root = data;
    root->found = g_str_equal(element->uri, root->uri) && g_str_equal(element->name, root->name);
    if (root->found && root->attribute)
        *root->attribute = g_strdup(ds_xml_attribute(xml, *root->attribute));
    ds_xml_stop(xml);
}

gboolean ds_xml_root_is(const DsInput *input, const char *uri, const char *name, char **attribute)
{
    gboolean is_utf16 = ds_input_has(input, 0, "\xff\xfe<", 3) || ds_input_has(input, 0, "\xfe\xff\0<", 4);
    if (!is_utf16 && !(memchr(input->head, '<', MIN(input->head_size, 16)) &&
                       memmem(input->head, input->head_size, uri, strlen(uri))))
        return FALSE;
    Root root = {uri, name, attribute};
    ds_xml_parse_bytes(input->head, input->head_size, &(DsXmlHandler){.start = on_root}, &root, NULL);
    return root.found;
}
