/* Datashare's account of a PST or OST mailbox: how many messages it lists, and what of it was lost. The account is
 * kept in the root's metadata. */
#pragma once

#include "store/document.h"

/* Set by the reader on an attachment whose bytes the mailbox does not hold whole. */
#define DS_META_UNRECOVERED "pst:attachmentUnrecovered"

typedef struct {
    gint64 expected;    /* messages; -1 if they could not all be listed */
    gint64 emitted;     /* those of which something was read */
    gint64 unrecovered; /* attachments */
} DsMailboxAccount;

gboolean ds_is_mailbox(const DsDocument *document);

/* Whether a document, if it is from a mailbox, only stands in for a message or an attachment. The answer is the same
 * before and after its containers are settled and its pictures recognised. */
gboolean ds_mailbox_has_lost(const DsDocument *document);

void ds_mailbox_set_account(DsDocument *root, const DsMailboxAccount *account);

/* FALSE unless the document is a mailbox that has been accounted for. */
gboolean ds_mailbox_get_account(const DsDocument *document, DsMailboxAccount *account);

/* "LOSSY", "PARTIAL" or "COMPLETE". */
const char *ds_mailbox_status(const DsMailboxAccount *account);
