#include "stages/extract/formats/office_xml/numbering.h"

#include "stages/extract/cursor.h"
#include "stages/extract/formats/office_binary/list_label.h"
#include "stages/extract/formats/office_xml/walk.h"

#define MAX_DEFINITIONS 32768
#define MAX_STYLE_CHAIN 16

/* By DsNumeral. */
static const char *const numeral_names[] = {"decimal",    "decimalZero", "lowerLetter", "upperLetter", "lowerRoman",
                                            "upperRoman", "ordinal",     "bullet",      "none"};

/* An abstractNum, or a num with its overrides. */
typedef struct {
    DsList labels;
    char *style_link; /* the style whose list stands in for this one */
} List;

typedef struct {
    char *based_on;
    gint64 list, level;
} Style;

struct DsNumbering {
    DsWalk walk;
    DsPackage *package;
    char *numbering_part, *styles_part; /* until they are read */
    GHashTable *abstracts, *lists, *styles;
    List *list; /* these three are being read */
    DsListLevel *level;
    Style *style;
};

static void free_list(gpointer list)
{
    g_free(((List *)list)->style_link);
    g_free(list);
}

static void free_style(gpointer style)
{
    g_free(((Style *)style)->based_on);
    g_free(style);
}

static void begin_list(DsNumbering *numbering, DsXml *xml, GHashTable *table, const char *id_name)
{
    gpointer id = GINT_TO_POINTER(ds_xml_attribute_int(xml, id_name, 0));
    numbering->level = NULL;
    numbering->list = NULL;
    if (g_hash_table_size(table) >= MAX_DEFINITIONS || g_hash_table_contains(table, id))
        return;
    numbering->list = g_new0(List, 1);
    numbering->list->labels.counter = &numbering->list->labels;
    g_hash_table_insert(table, id, numbering->list);
}

static void on_abstract(DsXml *xml, gpointer data)
{
    begin_list(data, xml, ((DsNumbering *)data)->abstracts, "abstractNumId");
}

static void on_list(DsXml *xml, gpointer data)
{
    begin_list(data, xml, ((DsNumbering *)data)->lists, "numId");
}

static void on_abstract_id(DsXml *xml, gpointer data)
{
    DsNumbering *numbering = data;
    List *abstract = g_hash_table_lookup(numbering->abstracts, GINT_TO_POINTER(ds_xml_attribute_int(xml, "val", 0)));
    if (!abstract || !numbering->list)
        return;
    memmove(numbering->list->labels.levels, abstract->labels.levels, sizeof abstract->labels.levels);
    numbering->list->labels.counter = &abstract->labels;
}

static void on_style_link(DsXml *xml, gpointer data)
{
    List *list = ((DsNumbering *)data)->list;
    if (list && !list->style_link)
        list->style_link = g_strdup(ds_xml_attribute(xml, "val"));
}

static void on_level(DsXml *xml, gpointer data)
{
    DsNumbering *numbering = data;
    guint64 index = ds_xml_attribute_int(xml, "ilvl", 0);
    numbering->level = numbering->list && index < DS_LIST_LEVELS ? &numbering->list->labels.levels[index] : NULL;
}

static void on_level_property(DsXml *xml, gpointer data)
{
    DsNumbering *numbering = data;
    DsListLevel *level = numbering->level;
    const char *name = numbering->walk.element->name;
    const char *value = ds_xml_attribute(xml, "val");
    if (!level)
        return;
    if (g_str_equal(name, "isLgl")) {
        level->legal = !value || (!g_str_equal(value, "0") && !g_str_equal(value, "false"));
    } else if (g_str_equal(name, "lvlText")) {
        g_strlcpy(level->pattern, value ? value : "", sizeof level->pattern);
    } else if (g_str_equal(name, "numFmt")) {
        level->numeral = DS_NUMERAL_NONE;
        while (level->numeral != DS_NUMERAL_DECIMAL && g_strcmp0(value, numeral_names[level->numeral]) != 0)
            level->numeral--;
    } else {
        level->start = (int)CLAMP(ds_xml_attribute_int(xml, "val", 0), 0, 1 << 30);
        level->restarts |= g_str_equal(name, "startOverride");
    }
}

static void on_style(DsXml *xml, gpointer data)
{
    DsNumbering *numbering = data;
    const char *id = ds_xml_attribute(xml, "styleId");
    numbering->style = id && g_hash_table_size(numbering->styles) < MAX_DEFINITIONS ? g_new(Style, 1) : NULL;
    if (!numbering->style)
        return;
    *numbering->style = (Style){NULL, -1, -1};
    g_hash_table_insert(numbering->styles, g_strdup(id), numbering->style);
}

static void on_style_property(DsXml *xml, gpointer data)
{
    DsNumbering *numbering = data;
    Style *style = numbering->style;
    const char *name = numbering->walk.element->name;
    if (style && g_str_equal(name, "numId"))
        style->list = ds_xml_attribute_int(xml, "val", -1);
    else if (style && g_str_equal(name, "ilvl"))
        style->level = ds_xml_attribute_int(xml, "val", -1);
    else if (style && !style->based_on)
        style->based_on = g_strdup(ds_xml_attribute(xml, "val"));
}

static const DsRule rules[] = {
    {DS_NS_WORD, "abstractNum", .start = on_abstract},
    {DS_NS_WORD, "num", .start = on_list},
    {DS_NS_WORD, "abstractNumId", .start = on_abstract_id},
    {DS_NS_WORD, "numStyleLink", .start = on_style_link},
    {DS_NS_WORD, "lvl", .start = on_level},
    {DS_NS_WORD, "lvlOverride", .start = on_level},
    {DS_NS_WORD, "start", .start = on_level_property},
    {DS_NS_WORD, "startOverride", .start = on_level_property},
    {DS_NS_WORD, "numFmt", .start = on_level_property},
    {DS_NS_WORD, "lvlText", .start = on_level_property},
    {DS_NS_WORD, "isLgl", .start = on_level_property},
    {DS_NS_WORD, "style", .start = on_style},
    {DS_NS_WORD, "basedOn", .start = on_style_property},
    {DS_NS_WORD, "numId", .start = on_style_property},
    {DS_NS_WORD, "ilvl", .start = on_style_property},
    {DS_NS_WORD, "latentStyles", DS_RULE_SKIP},
    {DS_NS_WORD, "rPr", DS_RULE_SKIP},
    {DS_NS_WORD, "tblStylePr", DS_RULE_SKIP},
    {0},
};

DsNumbering *ds_numbering_new(void)
{
    DsNumbering *numbering = g_new0(DsNumbering, 1);
    numbering->walk.rules = rules;
    numbering->abstracts = g_hash_table_new_full(NULL, NULL, NULL, free_list);
    numbering->lists = g_hash_table_new_full(NULL, NULL, NULL, free_list);
    numbering->styles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_style);
    return numbering;
}

void ds_numbering_free(DsNumbering *numbering)
{
    g_hash_table_unref(numbering->abstracts);
    g_hash_table_unref(numbering->lists);
    g_hash_table_unref(numbering->styles);
    g_free(numbering->numbering_part);
    g_free(numbering->styles_part);
    g_free(numbering);
}

void ds_numbering_set_parts(DsNumbering *numbering, DsPackage *package, const DsRelationships *relationships)
{
    numbering->package = package;
    numbering->numbering_part = g_strdup(ds_relationships_target(relationships, "numbering", "word/numbering.xml"));
    numbering->styles_part = g_strdup(ds_relationships_target(relationships, "styles", "word/styles.xml"));
}

/* Labels are not text that the file holds, so damage here loses nothing. The styles are often longer than the
 * document, so a part is parsed only if it names a list, or is in UTF-16 and might. */
static void read_definitions(DsNumbering *numbering, char **part)
{
    g_autofree char *name = g_steal_pointer(part);
    g_autoptr(GBytes) bytes = name ? ds_package_read(numbering->package, name, NULL) : NULL;
    DsCursor xml = ds_cursor_of(bytes);
    if (!memmem(xml.data, xml.size, "numId", strlen("numId")) && !memchr(xml.data, '\0', MIN(xml.size, 8)))
        return;
    g_autoptr(DsStream) stream = ds_stream_new_bytes(bytes);
    ds_walk(&numbering->walk, stream, NULL);
}

static const Style *style_named(DsNumbering *numbering, const char *id)
{
    if (!id || !g_hash_table_size(numbering->lists))
        return NULL;
    read_definitions(numbering, &numbering->styles_part);
    return g_hash_table_lookup(numbering->styles, id);
}

void ds_numbering_count(DsNumbering *numbering, const char *style_id, gint64 list_id, gint64 level, GString *label)
{
    if (!style_id && list_id <= 0)
        return;
    read_definitions(numbering, &numbering->numbering_part);
    for (int i = 0; list_id < 0 && i < MAX_STYLE_CHAIN; i++) {
        const Style *style = style_named(numbering, style_id);
        if (!style)
            return;
        list_id = style->list;
        level = level < 0 ? style->level : level;
        style_id = style->based_on;
    }
    List *list = list_id > 0 ? g_hash_table_lookup(numbering->lists, GINT_TO_POINTER(list_id)) : NULL;
    const Style *link = list ? style_named(numbering, ((List *)list->labels.counter)->style_link) : NULL;
    if (link)
        list = g_hash_table_lookup(numbering->lists, GINT_TO_POINTER(link->list));
    if (list && level < DS_LIST_LEVELS)
        ds_list_count(&list->labels, (int)MAX(level, 0), label);
}
