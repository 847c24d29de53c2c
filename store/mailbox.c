#include "store/mailbox.h"

#define EXPECTED "pst:expected"
#define EMITTED "pst:emitted"
#define UNRECOVERED "pst:unrecovered"

gboolean ds_is_mailbox(const DsDocument *document)
{
    return !document->level && g_strcmp0(document->content_type, "application/vnd.ms-outlook-pst") == 0;
}

gboolean ds_mailbox_has_lost(const DsDocument *document)
{
    if (document->level == 1)
        return document->state == DS_STATE_FAILED;
    return (document->level == 2 && document->state == DS_STATE_FAILED && !document->digest) ||
           (document->state != DS_STATE_READ && ds_metadata_get(document->metadata, DS_META_UNRECOVERED));
}

void ds_mailbox_set_account(DsDocument *root, const DsMailboxAccount *account)
{
    ds_metadata_set_int(root->metadata, EXPECTED, account->expected);
    ds_metadata_set_int(root->metadata, EMITTED, account->emitted);
    ds_metadata_set_int(root->metadata, UNRECOVERED, account->unrecovered);
}

static gboolean read_number(const DsDocument *document, const char *name, gint64 *number)
{
    const char *text = ds_metadata_get(document->metadata, name);
    return text && g_ascii_string_to_signed(text, 10, -1, G_MAXINT32, number, NULL);
}

gboolean ds_mailbox_get_account(const DsDocument *document, DsMailboxAccount *account)
{
    return ds_is_mailbox(document) && read_number(document, EXPECTED, &account->expected) &&
           read_number(document, EMITTED, &account->emitted) &&
           read_number(document, UNRECOVERED, &account->unrecovered);
}

const char *ds_mailbox_status(const DsMailboxAccount *account)
{
    if (account->expected != account->emitted)
        return "LOSSY";
    return account->unrecovered ? "PARTIAL" : "COMPLETE";
}
