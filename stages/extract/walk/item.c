/* Lists, opens and closes items, and finds one again from its locator. */
#include <string.h>

#include "stages/extract/filter.h"
#include "stages/extract/walk/walk.h"

enum {
    LARGEST_ROOT_IN_MEMORY = 256 << 10,
    LONGEST_NAME = 4096,
};

static DsItem *new_item(DsWalker *walker)
{
    DsItem *item = g_new0(DsItem, 1);
    item->walker = walker;
    item->child.metadata = ds_metadata_new();
    item->stored_share = 1;
    item->input = (DsInput){.options = &walker->setup.read,
                            .open_sibling = ds_item_open_sibling,
                            .spool = ds_item_spool_stream,
                            .walker = item};
    return item;
}

void ds_item_set_source(DsItem *item, DsSource *source)
{
    DsInput *input = &item->input;
    g_datalist_clear(&input->shared);
    ds_source_unref(input->source);
    g_clear_pointer(&item->head, g_bytes_unref);
    input->source = source;
    if (!source)
        return;
    item->head = ds_source_slice(source, 0, DS_HEAD_SIZE);
    input->head = g_bytes_get_data(item->head, &input->head_size);
    input->name = item->child.name ? item->child.name : "";
    input->declared_type = item->child.declared_type;
    input->declared_charset = item->child.declared_charset;
}

DsItem *ds_item_new_root(DsWalker *walker)
{
    DsItem *item = new_item(walker);
    item->locator = g_strdup("");
    item->child.name = g_strdup(walker->root_name);
    item->label = g_strdup(walker->root_path);
    item->digest = g_strdup(walker->root_id);
    DsSource *file = walker->root_source;
    g_autoptr(GBytes) small = file->size <= LARGEST_ROOT_IN_MEMORY ? ds_source_bytes(file) : NULL;
    ds_item_set_source(item, small ? ds_source_new_bytes(small) : ds_source_ref(file));
    return item;
}

/* Names go into ids, frames and the index, whatever a reader made of them. */
static void tidy_name(char **name)
{
    g_autofree char *given = *name;
    *name = given && *given ? g_utf8_make_valid(given, (gssize)strnlen(given, LONGEST_NAME)) : NULL;
}

static char *label_of(const DsItem *container, const DsChild *child)
{
    guint64 extent = container->reader->extent;
    char place[32] = "";
    if (extent)
        g_snprintf(place, sizeof place, " (%d%%)", (int)(100.0 * (double)child->position / (double)extent));
    char unnamed[40];
    if (!child->name)
        g_snprintf(unnamed, sizeof unnamed, "the item at %" G_GUINT64_FORMAT, child->position);
    return g_strconcat(container->label, place, DS_LOCATION_SEPARATOR, child->name ? child->name : unnamed, NULL);
}

DsItem *ds_item_list(DsItem *container, guint64 from, GError **error)
{
    g_autoptr(DsItem) item = new_item(container->walker);
    DsChild *child = &item->child;
    if (!ds_walk_enter(container, DS_PHASE_LIST, from, error) ||
        !container->format->next(container->reader, from, child, error))
        return NULL;
    if (child->position < from || child->next <= child->position) {
        ds_fail_cause(error, DS_CAUSE_DAMAGED, "its list of contents goes round in a circle");
        return NULL;
    }
    tidy_name(&child->name);
    tidy_name(&child->relationship);
    item->container = container;
    item->locator = ds_locator_child(container->locator, child->position);
    item->label = label_of(container, child);
    item->stored_share = container->stored_share;
    DsSource *source = container->input.source;
    item->far = container->far || container->reader->forward_only || (source && source->forward_only);
    return g_steal_pointer(&item);
}

static gboolean open_nested(DsItem *item, GError **error)
{
    item->reader = item->container->format->open_nested(item->container->reader, &item->child, error);
    item->format = item->reader ? item->reader->format : NULL;
    return item->reader != NULL;
}

static gboolean open_by_content(DsItem *item, GError **error)
{
    DsWalker *walker = item->walker;
    const char *type = NULL;
    const DsFormat *format = ds_detect_format(&item->input, &type);
    if (!format && !walker->namer)
        walker->namer = ds_namer_new();
    item->type = g_strdup(format ? type : ds_namer_type(walker->namer, &item->input));
    if (!format || !format->open)
        return ds_fail_cause(error, DS_CAUSE_UNSUPPORTED, "there is no reader for %s", item->type);
    item->reader = format->open(&item->input, type, error);
    if (item->reader)
        item->format = item->reader->format = format;
    return item->reader != NULL;
}

gboolean ds_item_open(DsItem *item, GError **error)
{
    if (!item->child.nested && (!item->input.source || !item->input.head_size))
        return TRUE;
    g_autoptr(GError) failure = NULL;
    if (ds_walk_enter(item, DS_PHASE_OPEN, 0, &failure) &&
        (item->child.nested ? open_nested(item, &failure) : open_by_content(item, &failure)))
        return TRUE;
    if (!failure)
        return ds_fail_cause(error, DS_CAUSE_DAMAGED, "it cannot be opened");
    g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
}

void ds_item_free(DsItem *item)
{
    /* A reader that dies when closed is left open. */
    if (item->reader && item->format->close && ds_walk_enter(item, DS_PHASE_CLOSE, 0, NULL))
        item->format->close(item->reader);
    ds_item_set_source(item, NULL);
    DsChild *child = &item->child;
    char *strings[] = {item->locator,      item->label,    item->digest,         item->type,
                       child->name,        child->id_salt, child->declared_type, child->declared_charset,
                       child->relationship};
    for (gsize i = 0; i < G_N_ELEMENTS(strings); i++)
        g_free(strings[i]);
    g_array_unref(child->metadata);
    g_clear_error(&item->decoding_error);
    g_free(item);
}

static DsItem *innermost_open(DsWalker *walker)
{
    return walker->open_items->len ? walker->open_items->pdata[walker->open_items->len - 1] : NULL;
}

static gboolean is_inside(const char *locator, const char *ancestor)
{
    return g_str_has_prefix(locator, ancestor) && locator[strlen(ancestor)] == '/';
}

/* Closes what is open, innermost first, down to an ancestor of `locator`; with NULL, everything. */
static void close_down_to(DsWalker *walker, const char *locator)
{
    for (DsItem *item; (item = innermost_open(walker)) && !(locator && is_inside(locator, item->locator));)
        ds_item_free(g_ptr_array_remove_index(walker->open_items, walker->open_items->len - 1));
}

void ds_item_close_all(DsWalker *walker)
{
    close_down_to(walker, NULL);
}

static DsItem *from_spool(DsWalker *walker, const char *locator)
{
    g_autoptr(DsItem) item = new_item(walker);
    item->locator = g_strdup(locator);
    return ds_item_unspool(item) ? g_steal_pointer(&item) : NULL;
}

static DsItem *listed_at(DsItem *container, const char *locator, GError **error)
{
    const char *step = strrchr(locator, '/');
    g_autoptr(GError) failure = NULL;
    guint64 position = g_ascii_strtoull(step + MIN(strlen(step), 2), NULL, 16);
    g_autoptr(DsItem) item = ds_item_list(container, position, &failure);
    if (item && item->child.position == position)
        return g_steal_pointer(&item);
    if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    else
        ds_fail_cause(error, DS_CAUSE_DAMAGED, "its container no longer lists it");
    return NULL;
}

static char *outer_locator(const char *locator)
{
    return g_strndup(locator, strrchr(locator, '/') - locator);
}

DsItem *ds_item_reach(DsWalker *walker, const char *locator, GError **error)
{
    close_down_to(walker, locator);
    if (!*locator)
        return ds_item_new_root(walker);
    DsItem *spooled = from_spool(walker, locator);
    if (spooled)
        return spooled;

    g_autofree char *outer = outer_locator(locator);
    DsItem *container = ds_item_reach_container(walker, outer, error);
    return container ? listed_at(container, locator, error) : NULL;
}

DsItem *ds_item_reach_child(DsItem *container, const char *locator)
{
    DsItem *spooled = from_spool(container->walker, locator);
    return spooled ? spooled : listed_at(container, locator, NULL);
}

/* Another item on the same bytes, not yet open. */
static DsItem *twin_of(const DsItem *original)
{
    DsItem *item = new_item(original->walker);
    item->container = original->container;
    item->locator = g_strdup(original->locator);
    item->label = g_strdup(original->label);
    item->stored_share = original->stored_share;
    item->child.name = g_strdup(original->child.name);
    item->child.declared_type = g_strdup(original->child.declared_type);
    item->child.declared_charset = g_strdup(original->child.declared_charset);
    ds_item_set_source(item, ds_source_ref(original->input.source));
    return item;
}

DsItem *ds_item_open_container_again(DsWalker *walker, const char *locator, const DsItem *in_use, GPtrArray *opened)
{
    g_autofree char *own = outer_locator(locator);
    DsItem *item = in_use && in_use->input.source ? twin_of(in_use)
                   : *own                         ? from_spool(walker, own)
                                                  : ds_item_new_root(walker);
    DsItem *outer = item ? NULL : ds_item_open_container_again(walker, own, in_use ? in_use->container : NULL, opened);
    if (outer)
        item = listed_at(outer, own, NULL);
    if (!item)
        return NULL;
    g_ptr_array_add(opened, item);
    ds_item_decode(item, FALSE);
    return ds_item_open(item, NULL) && item->reader && item->format->next ? item : NULL;
}

DsItem *ds_item_reach_container(DsWalker *walker, const char *locator, GError **error)
{
    g_autofree char *inside = g_strconcat(locator, "/", NULL);
    close_down_to(walker, inside);
    if (innermost_open(walker) && g_str_equal(innermost_open(walker)->locator, locator))
        return innermost_open(walker);

    g_autoptr(DsItem) item = ds_item_reach(walker, locator, error);
    if (!item)
        return NULL;
    ds_item_decode(item, FALSE);
    if (!ds_item_open(item, error))
        return NULL;
    if (item->reader && item->format->next) {
        g_ptr_array_add(walker->open_items, item);
        return g_steal_pointer(&item);
    }
    if (item->decoding_error)
        g_propagate_error(error, g_error_copy(item->decoding_error));
    else
        ds_fail_cause(error, DS_CAUSE_DAMAGED, "what held it is no longer a container");
    return NULL;
}
