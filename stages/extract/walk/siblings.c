/* Opens the file beside an item: on disk for a root, else among its container's children. That container's reader is
 * busy with the item, so they come from a second one. */
#include <string.h>
#include <unistd.h>

#include "stages/extract/sibling.h"
#include "stages/extract/walk/walk.h"

typedef struct {
    GPtrArray *opened;    /* DsItem, outermost first */
    DsItem *container;    /* the last of them; NULL if it cannot be reached */
    GHashTable *locators; /* by name, of the children that may be asked for */
} Siblings;

static void free_siblings(gpointer data)
{
    g_autofree Siblings *self = data;
    while (self->opened->len)
        ds_item_free(g_ptr_array_remove_index(self->opened, self->opened->len - 1));
    g_ptr_array_unref(self->opened);
    g_hash_table_unref(self->locators);
}

/* The next child with a name and bytes. */
static DsItem *next_file(DsItem *container, guint64 *from)
{
    for (DsItem *child; (child = ds_item_list(container, *from, NULL)); ds_item_free(child)) {
        *from = child->child.next;
        if (child->child.name && !child->child.nested)
            return child;
    }
    return NULL;
}

static GHashTable *keys_of_parts(DsItem *container)
{
    GHashTable *keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    guint64 from = 0;
    for (DsItem *child; (child = next_file(container, &from)); ds_item_free(child)) {
        gboolean is_part = FALSE;
        g_autofree char *key = ds_sibling_key(child->child.name, &is_part);
        if (is_part)
            g_hash_table_add(keys, g_steal_pointer(&key));
    }
    return keys;
}

/* Going back in a solid archive means decoding it again, so what may be asked for is spooled on the way. */
static void list_siblings(Siblings *self)
{
    g_autoptr(GHashTable) keys = keys_of_parts(self->container);
    guint64 from = 0;
    for (DsItem *child; g_hash_table_size(keys) && (child = next_file(self->container, &from)); ds_item_free(child)) {
        g_autofree char *key = ds_sibling_key(child->child.name, NULL);
        if (!g_hash_table_contains(keys, key))
            continue;
        g_hash_table_insert(self->locators, g_strdup(child->child.name), g_strdup(child->locator));
        if (child->far)
            ds_item_decode(child, TRUE);
        if (child->input.source)
            ds_item_spool(child);
    }
}

/* They are kept with the container, or with an item that came from the spool without one. */
static const Siblings *siblings_of(DsItem *item)
{
    GData **shared = item->container ? &item->container->input.shared : &item->input.shared;
    const char *key = item->container ? "children" : "siblings";
    Siblings *self = g_datalist_get_data(shared, key);
    if (self)
        return self;
    self = g_new(Siblings, 1);
    *self = (Siblings){g_ptr_array_new(), NULL, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    self->container = ds_item_open_container_again(item->walker, item->locator, item->container, self->opened);
    if (self->container)
        list_siblings(self);
    g_datalist_set_data_full(shared, key, self, free_siblings);
    return self;
}

static DsSource *open_in_container(DsItem *item, const char *name)
{
    const char *own = item->input.name, *slash = strrchr(own, '/');
    g_autofree char *path = g_strdup_printf("%.*s%s", slash ? (int)(slash + 1 - own) : 0, own, name);
    const Siblings *siblings = siblings_of(item);
    const char *locator = g_hash_table_lookup(siblings->locators, path);
    g_autoptr(DsItem) sibling = locator ? ds_item_reach_child(siblings->container, locator) : NULL;
    if (sibling)
        ds_item_decode(sibling, FALSE);
    DsSource *source = sibling ? sibling->input.source : NULL;
    return source ? ds_item_spool_stream(&sibling->input, ds_stream_new_range(source, 0, source->size), NULL) : NULL;
}

static DsSource *open_on_disk(DsWalker *walker, const char *name)
{
    int fd = -1;
    g_bytes_unref(walker->link->ask(walker->link, DS_FRAME_ASK_SIBLING, name, strlen(name), &fd));
    return fd < 0 ? NULL : ds_source_new_file(fd, MAX(lseek(fd, 0, SEEK_END), 0), &walker->source_fault);
}

DsSource *ds_item_open_sibling(DsInput *input, const char *name)
{
    DsItem *item = input->walker;
    DsWalker *walker = item->walker;
    if (!*item->locator)
        return open_on_disk(walker, name);
    if (item->is_decoding)
        return NULL;
    DsSource *source = open_in_container(item, name);
    /* Formats ask while they are probed or opened, and a crash after this is the item's again. */
    ds_walk_enter(item, DS_PHASE_OPEN, 0, NULL);
    return source;
}
