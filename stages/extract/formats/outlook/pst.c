/* PST and OST mailboxes ([MS-PST]). Every message is a child of the file, and its cursor is its node id. Deleted
 * messages follow, at their ids plus DS_PAST_NODE_IDS. */
#include "stages/extract/cursor.h"
#include "stages/extract/formats/outlook/message.h"
#include "stages/extract/formats/outlook/pff.h"

#define RECOVERED_FOLDER "/[recovered]"
#define RECOVERY_KEY "pst:recovered"

enum {
    NID_ROOT_FOLDER = 0x122,
    NAMEID_STREAM_ENTRY = 3,
    NAMEID_STREAM_STRING = 4,
    MAX_FOLDER_DEPTH = 100,
};

typedef struct {
    DsReader reader;
    DsPstIndex *index;
    DsPff *pff;
    GArray *names;
    GHashTable *folders; /* node id to path */
    DsPstNode node;      /* that `next` gave last */
} Mailbox;

typedef struct {
    DsMapi message;
    Mailbox *mailbox;
    libpff_item_t *item;
    libpff_item_t *holder; /* the attachment that an attached message lives in */
} Message;

typedef libpff_item_t Item;

static void free_item(Item *item)
{
    libpff_item_free(&item, NULL);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Item, free_item)

/* 2.3.3.4.2: a count, the offset of each value, then the values. */
static void add_multiple(DsProperties *properties, guint32 id, DsPropertyType type, GBytes *bytes)
{
    DsCursor offsets = ds_cursor_of(bytes);
    guint32 count = ds_cursor_u32(&offsets);
    for (gsize start = ds_cursor_u32(&offsets); count-- && !offsets.overrun;) {
        gsize end = count ? ds_cursor_u32(&offsets) : offsets.size;
        if (start > end || end > offsets.size)
            return;
        ds_properties_add_bytes(properties, id, type, g_bytes_new_from_bytes(bytes, start, end - start));
        start = end;
    }
}

static void add_entry(const Mailbox *self, libpff_record_entry_t *entry, DsProperties *properties)
{
    guint32 stored_id = 0, stored_type = 0;
    gsize size = 0;
    libpff_record_entry_get_entry_type(entry, &stored_id, NULL);
    libpff_record_entry_get_value_type(entry, &stored_type, NULL);
    libpff_record_entry_get_data_size(entry, &size, NULL);
    guint32 id = ds_names_resolve(self->names, stored_id);
    DsPropertyType type = stored_type & ~DS_PT_MULTIPLE;
    guint64 number = 0;
    if (!id || (!size && id != DS_ATTACH_DATA))
        return;
    if ((stored_type == DS_PT_INTEGER32 || stored_type == DS_PT_TIME) && size <= sizeof number) {
        libpff_record_entry_get_data(entry, (guint8 *)&number, size, NULL);
        ds_properties_add_number(properties, id, type, GUINT64_FROM_LE(number));
    } else if (type == DS_PT_STRING || type == DS_PT_STRING8 || type == DS_PT_BINARY) {
        guint8 *data = g_malloc0(size);
        libpff_record_entry_get_data(entry, data, size, NULL);
        g_autoptr(GBytes) bytes = g_bytes_new_take(data, size);
        if (type == stored_type)
            ds_properties_add_bytes(properties, id, type, g_steal_pointer(&bytes));
        else
            add_multiple(properties, id, type, bytes);
    }
}

/* An item has one row of properties; a table has many. */
static gboolean read_row(const Mailbox *self, Item *item, int row, DsProperties *properties)
{
    libpff_record_set_t *set = NULL;
    int count = 0;
    if (libpff_item_get_record_set_by_index(item, row, &set, NULL) != 1)
        return FALSE;
    libpff_record_set_get_number_of_entries(set, &count, NULL);
    for (int i = 0; i < count; i++) {
        libpff_record_entry_t *entry = NULL;
        if (libpff_record_set_get_entry_by_index(set, i, &entry, NULL) == 1)
            add_entry(self, entry, properties);
        libpff_record_entry_free(&entry, NULL);
    }
    libpff_record_set_free(&set, NULL);
    return TRUE;
}

/* Empty if it cannot be read. */
static DsProperties *read_node(Mailbox *self, const DsPstNode *node)
{
    DsProperties *properties = ds_properties_new();
    g_autoptr(Item) item = ds_pff_item(self->pff, node);
    read_row(self, item, 0, properties);
    return properties;
}

static GBytes *read_object(Item *attachment)
{
    size64_t size = 0;
    if (libpff_attachment_get_data_size(attachment, &size, NULL) != 1)
        return NULL;
    g_autofree guint8 *data = g_try_malloc(size);
    return data && libpff_attachment_data_read_buffer(attachment, data, size, NULL) == (ssize_t)size
               ? g_bytes_new_take(g_steal_pointer(&data), size)
               : NULL;
}

static Item *attachment_item(const Message *self, guint index)
{
    Item *item = NULL;
    libpff_message_get_attachment(self->item, (int)index, &item, NULL);
    return item;
}

static DsProperties *read_attachment(DsMapi *message, guint index, GError **error)
{
    Message *self = (Message *)message;
    guint damaged = ds_pff_damaged_blocks(self->mailbox->pff);
    g_autoptr(Item) item = attachment_item(self, index);
    g_autoptr(DsProperties) properties = ds_properties_new();
    if (!read_row(self->mailbox, item, 0, properties)) {
        ds_fail_cause(error, DS_CAUSE_DAMAGED, "its blocks in the mailbox are damaged");
        return NULL;
    }
    if (ds_properties_number(properties, DS_ATTACH_METHOD) == DS_ATTACH_STORAGE &&
        !ds_properties_bytes(properties, DS_ATTACH_DATA))
        ds_properties_add_bytes(properties, DS_ATTACH_DATA, DS_PT_BINARY, read_object(item));
    if (ds_pff_damaged_blocks(self->mailbox->pff) != damaged)
        ds_properties_add_number(properties, DS_IS_DAMAGED, DS_PT_BOOLEAN, TRUE);
    return g_steal_pointer(&properties);
}

static void clear_message(DsMapi *message)
{
    free_item(((Message *)message)->item);
    free_item(((Message *)message)->holder);
}

static gboolean read_recipients(Message *self)
{
    g_autoptr(Item) table = NULL;
    int rows = 0, found = libpff_message_get_recipients(self->item, &table, NULL);
    if (found != 1 || libpff_item_get_number_of_record_sets(table, &rows, NULL) != 1)
        return found == 0;
    for (int row = 0; row < rows; row++) {
        g_ptr_array_add(self->message.recipients, ds_properties_new());
        read_row(self->mailbox, table, row, self->message.recipients->pdata[row]);
    }
    return TRUE;
}

static DsMapi *read_attached_message(DsMapi *message, guint index, GError **error);

/* Takes both items. */
static DsMapi *read_message(Mailbox *mailbox, Item *item, Item *holder, GError **error)
{
    Message *self = ds_mapi_alloc(sizeof *self);
    g_autoptr(DsMapi) message = &self->message;
    message->attachment = read_attachment;
    message->attached_message = read_attached_message;
    message->clear = clear_message;
    self->mailbox = mailbox;
    self->item = item;
    self->holder = holder;
    guint damaged = ds_pff_damaged_blocks(mailbox->pff);
    if (!read_row(mailbox, item, 0, message->properties)) {
        ds_fail_cause(error, DS_CAUSE_DAMAGED, "its blocks in the mailbox are damaged");
        return NULL;
    }
    gboolean whole = read_recipients(self);
    int count = 0;
    if (libpff_message_get_number_of_attachments(item, &count, NULL) != 1) {
        whole = FALSE;
        /* Asked again, libpff gives those that it did reach. */
        libpff_message_get_number_of_attachments(item, &count, NULL);
    }
    message->attachment_count = MAX(count, 0);
    if (!whole || ds_pff_damaged_blocks(mailbox->pff) != damaged)
        message->damage = DS_DAMAGED_BLOCKS;
    return g_steal_pointer(&message);
}

static DsMapi *read_attached_message(DsMapi *message, guint index, GError **error)
{
    Message *self = (Message *)message;
    Item *holder = attachment_item(self, index), *item = NULL;
    libpff_attachment_get_item(holder, &item, NULL);
    return read_message(self->mailbox, item, holder, error);
}

/* NULL for a folder that is gone, or that the root does not reach. */
static const char *folder_path(Mailbox *self, guint32 id, guint depth)
{
    gpointer known = NULL;
    if (g_hash_table_lookup_extended(self->folders, GUINT_TO_POINTER(id), NULL, &known))
        return known;
    DsPstNode node;
    const char *outer = depth < MAX_FOLDER_DEPTH && ds_pst_find_node(self->index, id, &node)
                            ? folder_path(self, node.parent, depth + 1)
                            : NULL;
    char *path = NULL;
    if (outer) {
        g_autoptr(DsProperties) properties = read_node(self, &node);
        g_autofree char *name = ds_property_string(ds_properties_find(properties, DS_DISPLAY_NAME), 0);
        path = g_strconcat(outer, outer[1] ? "/" : "", name ? name : "(unnamed)", NULL);
    }
    /* Where the depth ran out, the answer depends on where the climb began. */
    if (path || !depth)
        g_hash_table_insert(self->folders, GUINT_TO_POINTER(id), path);
    return path;
}

/* The mailbox's own text is its list of folders. */
static gboolean read_text(DsReader *reader, DsText *text, GError **error)
{
    Mailbox *self = (Mailbox *)reader;
    DsPstNode node;
    for (guint64 from = 0; !ds_text_full(text) && ds_pst_next_folder(self->index, from, &node);
         from = node.id + (guint64)1) {
        ds_text_append(text, node.id == NID_ROOT_FOLDER ? NULL : folder_path(self, node.id, 0), -1);
        ds_text_separate(text, '\n');
    }
    return !ds_pst_is_broken(self->index) ||
           ds_fail_cause(error, DS_CAUSE_DAMAGED,
                         "it is cut short or has lost its index; the messages still in it were salvaged");
}

/* What is left of a deleted message is worth a document only if its own properties are whole. */
static gboolean next_deleted(Mailbox *self, guint64 from)
{
    const GArray *deleted = ds_pst_deleted_messages(self->index);
    guint low = 0;
    for (guint high = deleted->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(deleted, DsPstNode, middle).id + DS_PAST_NODE_IDS < from)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < deleted->len; low++) {
        self->node = g_array_index(deleted, DsPstNode, low);
        g_autoptr(DsProperties) properties = read_node(self, &self->node);
        if (ds_properties_find(properties, DS_MESSAGE_CLASS))
            return TRUE;
    }
    return FALSE;
}

static gboolean next_message(DsReader *reader, guint64 from, DsChild *child, GError **error)
{
    Mailbox *self = (Mailbox *)reader;
    gboolean live = ds_pst_next_message(self->index, from, &self->node);
    if (!live && !next_deleted(self, from))
        return FALSE;
    child->position = self->node.id + (live ? 0 : DS_PAST_NODE_IDS);
    child->next = child->position + 1;
    child->nested = TRUE;
    child->id_salt = g_strdup_printf("%u", self->node.id);
    child->declared_type = g_strdup(DS_PST_ITEM_TYPE);
    const char *folder = folder_path(self, self->node.parent, 0);
    ds_metadata_set(child->metadata, DS_META_FOLDER, folder ? folder : RECOVERED_FOLDER);
    const char *unlisted = ds_pst_is_broken(self->index) ? "salvaged" : "deleted";
    ds_metadata_set(child->metadata, RECOVERY_KEY, !live ? unlisted : !folder ? "orphan" : NULL);
    return TRUE;
}

static DsMapi *read_listed(Mailbox *self, GError **error)
{
    if (!self->node.lost_until)
        return read_message(self, ds_pff_item(self->pff, &self->node), NULL, error);
    ds_fail_cause(error, DS_CAUSE_DAMAGED,
                  "a damaged page of the mailbox's index hides any messages from node %u to %" G_GUINT64_FORMAT,
                  self->node.id, self->node.lost_until - 1);
    return NULL;
}

static DsReader *open_nested(DsReader *reader, const DsChild *child, GError **error)
{
    return ds_mapi_open(read_listed((Mailbox *)reader, error), DS_PST_ITEM_TYPE);
}

static DsStream *open_child(DsReader *reader, const DsChild *child, GError **error)
{
    return ds_mapi_open_eml(read_listed((Mailbox *)reader, error));
}

/* Always at a message, so that only the last part goes looking for deleted ones. */
static guint64 split(DsReader *reader, guint64 from, guint64 to)
{
    Mailbox *self = (Mailbox *)reader;
    DsPstNode first, middle;
    if (!ds_pst_next_message(self->index, from, &first))
        return 0;
    for (to = MIN(to, reader->extent); to > first.id + (guint64)1;) {
        guint64 half = first.id + (to - first.id) / 2;
        if (ds_pst_next_message(self->index, half, &middle) && middle.id < to)
            return middle.id;
        to = half;
    }
    return 0;
}

static void close_mailbox(DsReader *reader)
{
    g_autofree Mailbox *self = (Mailbox *)reader;
    g_clear_pointer(&self->pff, ds_pff_close);
    ds_pst_index_free(self->index);
    g_clear_pointer(&self->names, g_array_unref);
    g_clear_pointer(&self->folders, g_hash_table_unref);
}

static DsReader *open_mailbox(DsInput *input, const char *type, GError **error)
{
    Mailbox *self = g_new0(Mailbox, 1);
    self->index = ds_pst_index_new(input->source);
    self->pff = ds_pff_open(input->source, self->index);
    if (!self->pff) {
        close_mailbox(&self->reader);
        ds_fail_cause(error, DS_CAUSE_DAMAGED, "its header is damaged; repair a copy with Outlook's scanpst");
        return NULL;
    }
    DsPstNode map;
    if (ds_pst_find_node(self->index, DS_NID_NAME_TO_ID_MAP, &map)) {
        g_autoptr(DsProperties) streams = read_node(self, &map);
        self->names = ds_names_parse(ds_properties_bytes(streams, NAMEID_STREAM_ENTRY),
                                     ds_properties_bytes(streams, NAMEID_STREAM_STRING));
    }
    self->folders = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_hash_table_insert(self->folders, GUINT_TO_POINTER(NID_ROOT_FOLDER), g_strdup("/"));
    self->reader.extent = ds_pst_messages_end(self->index);
    return &self->reader;
}

static const char *probe(DsInput *input)
{
    return ds_input_has(input, 0, "!BDN", 4) ? "application/vnd.ms-outlook-pst" : NULL;
}

const DsFormat ds_pst_format = {
    .name = "pst",
    .probe = probe,
    .open = open_mailbox,
    .text = read_text,
    .next = next_message,
    .open_child = open_child,
    .open_nested = open_nested,
    .split = split,
    .close = close_mailbox,
};
