/* A mailbox (RFC 4155). A cursor is the offset of a separator line. Whether a line is one depends only on the bytes
 * around it, so a walk may start anywhere and find the same messages. */
#include <string.h>

#include "stages/extract/formats/mail/headers.h"
#include "stages/extract/formats/mail/mail.h"
#include "stages/extract/formats/plain/charset.h"
#include "stages/extract/formats/plain/plain.h"

#define SEPARATOR "From "

enum {
    BLOCK_SIZE = 256 << 10,
    FIRST_BLOCK_SIZE = 32 << 10,
    BEHIND = 3,   /* a blank line */
    AHEAD = 1024, /* a separator and the name of a field */
    FARTHEST_SPLIT = 256 << 20,
};

typedef struct {
    DsReader reader;
    DsSource *source;
    char line_end;
    guint64 first; /* past any byte order mark and blank lines */

    char *block;
    guint64 block_offset;
    gsize block_size;

    guint64 body, end; /* of the message that `next` gave last */
} Mailbox;

static gboolean is_among(const char *word, const char *names)
{
    const char *found = strlen(word) == 3 ? strstr(names, word) : NULL;
    return found && (found - names) % 3 == 0;
}

/* Whether the line ends in a time stamp, as ctime() or mail programs write one. */
static gboolean has_time_stamp(char *line)
{
    gboolean month = FALSE, time = FALSE, year = FALSE;
    guint others = 0;
    char *uucp = strstr(line, " remote from ");
    if (uucp)
        *uucp = '\0';
    char *rest = NULL;
    for (char *word = strtok_r(line, " \t,", &rest); word; word = strtok_r(NULL, " \t,", &rest)) {
        gsize size = strlen(word), digits = strspn(word, "0123456789");
        if (is_among(word, "JanFebMarAprMayJunJulAugSepOctNovDec"))
            month = TRUE;
        else if (digits && word[digits] == ':')
            time = TRUE;
        else if (digits == size)
            year |= size == 4;
        else if (time && g_ascii_islower(word[size - 1]))
            return FALSE;
        else
            others += !time;
    }
    /* The weekday and the sender, whom list archives write as "name at host". */
    return month && time && year && others <= 5;
}

static gboolean starts_as_separator(const char *at, const char *end)
{
    return (gsize)(end - at) >= strlen(SEPARATOR) && memcmp(at, SEPARATOR, strlen(SEPARATOR)) == 0;
}

/* `at` starts with SEPARATOR. A body may hold such a line too, since not all writers escape it. */
static gboolean is_separator(const char *at, const char *end, char line_end, gboolean after_blank)
{
    end = MIN(end, at + AHEAD);
    const char *stop = memchr(at, line_end, end - at);
    if (!stop)
        return FALSE;
    char line[AHEAD];
    *(char *)mempcpy(line, at + strlen(SEPARATOR), stop - at - strlen(SEPARATOR)) = '\0';
    g_strstrip(line);
    gboolean is_one_word = !strchr(line, ' ');
    DsField field = {stop + 1, .name_size = ds_field_name_size(stop + 1, end - stop - 1)};
    gboolean opens_header = field.name_size && ds_field_is_standard(&field);
    /* A time stamp may be in another language, or missing. */
    gboolean has_sender = is_one_word || g_str_has_prefix(line, "- ") || memchr(line, '@', strcspn(line, " "));
    return (opens_header && after_blank && has_sender) || ((field.name_size || after_blank) && has_time_stamp(line));
}

static char line_end_of(const char *head, gsize size)
{
    return memchr(head, '\n', size) ? '\n' : '\r';
}

static gsize first_line_of(const char *head, gsize size)
{
    gsize first = size >= 3 && memcmp(head, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    while (first < size && g_ascii_isspace(head[first]))
        first++;
    return first;
}

/* Takes the source. */
static Mailbox *new_mailbox(DsSource *source)
{
    char head[DS_HEAD_SIZE];
    gsize size = ds_source_read(source, head, sizeof head, 0);
    Mailbox *self = g_new(Mailbox, 1);
    *self = (Mailbox){
        {.extent = source->size}, source, line_end_of(head, size), first_line_of(head, size), g_malloc(BLOCK_SIZE)};
    return self;
}

static DsReader *open_mailbox(DsInput *input, const char *type, GError **error)
{
    g_autoptr(DsStream) wide =
        ds_mail_is_wide(input) ? ds_stream_new_range(input->source, 0, input->source->size) : NULL;
    DsSource *source =
        wide ? input->spool(input, ds_charset_stream(wide, NULL, NULL, NULL), error) : ds_source_ref(input->source);
    return source ? &new_mailbox(source)->reader : NULL;
}

static void close_mailbox(DsReader *reader)
{
    g_autofree Mailbox *self = (Mailbox *)reader;
    ds_source_unref(self->source);
    g_free(self->block);
}

/* Makes the block hold the bytes around `offset`, and returns the offset up to which lines can be judged in it. */
static guint64 load_block(Mailbox *self, guint64 offset)
{
    guint64 start = offset - MIN(offset, BEHIND), end = self->block_offset + self->block_size;
    if (start < self->block_offset || (offset + AHEAD >= end && end < self->source->size) || offset > end) {
        self->block_offset = start;
        self->block_size = ds_source_read(self->source, self->block, end ? BLOCK_SIZE : FIRST_BLOCK_SIZE, start);
        end = start + self->block_size;
    }
    return end < self->source->size && self->block_size > BEHIND + AHEAD ? end - AHEAD : self->source->size;
}

static gboolean follows_blank_line(const Mailbox *self, const char *at)
{
    const char *before = at - 2;
    before -= before > self->block && *before == '\r' && self->line_end == '\n';
    return before >= self->block && *before == self->line_end;
}

/* The first separator from `from` up to `to`, or `to`. */
static guint64 find_separator(Mailbox *self, guint64 from, guint64 to)
{
    if (from <= self->first)
        return MIN(self->first, to);
    while (from < to) {
        guint64 limit = load_block(self, from);
        const char *end = self->block + self->block_size;
        const char *at = self->block + MIN(from - 1 - self->block_offset, self->block_size);
        while ((at = memchr(at, self->line_end, end - at))) {
            guint64 offset = self->block_offset + (++at - self->block);
            if (offset >= MIN(limit, to))
                break;
            if (starts_as_separator(at, end) && is_separator(at, end, self->line_end, follows_blank_line(self, at)))
                return offset;
        }
        from = limit;
    }
    return to;
}

static const char *probe(DsInput *input)
{
    const char *converted = ds_mail_is_wide(input) ? ds_plain_head(input) : NULL;
    const char *head = converted ? converted : (const char *)input->head;
    gsize size = converted ? strlen(converted) : input->head_size, first = first_line_of(head, size);
    if (!starts_as_separator(head + first, head + size) ||
        !is_separator(head + first, head + size, line_end_of(head, size), TRUE))
        return NULL;
    /* A single message is often saved with its separator. */
    if (ds_input_named(input, ".eml") || g_strcmp0(input->declared_type, "message/rfc822") == 0) {
        Mailbox *mailbox = new_mailbox(ds_source_ref(input->source));
        guint64 second = find_separator(mailbox, first + 1, input->source->size);
        close_mailbox(&mailbox->reader);
        if (second == input->source->size)
            return NULL;
    }
    return "application/mbox";
}

static gboolean next_message(DsReader *reader, guint64 from, DsChild *child, GError **error)
{
    Mailbox *self = (Mailbox *)reader;
    guint64 size = self->source->size;
    child->position = from && from == self->end ? from : find_separator(self, from, size);
    if (child->position >= size)
        return FALSE;
    load_block(self, child->position);
    gsize start = MIN(child->position - self->block_offset, self->block_size);
    const char *stop = memchr(self->block + start, self->line_end, self->block_size - start);
    self->body = stop ? self->block_offset + (stop + 1 - self->block) : size;
    child->next = self->end = find_separator(self, self->body, size);
    child->declared_type = g_strdup("message/rfc822");
    return TRUE;
}

static DsStream *open_message(DsReader *reader, const DsChild *child, GError **error)
{
    Mailbox *self = (Mailbox *)reader;
    if (self->body < self->block_offset || self->end > self->block_offset + self->block_size)
        return ds_stream_new_range(self->source, self->body, self->end - self->body);
    /* It has just been read, and the walker would read it several times more. */
    g_autoptr(GBytes) bytes = g_bytes_new(self->block + (self->body - self->block_offset), self->end - self->body);
    return ds_stream_new_bytes(bytes);
}

static guint64 split(DsReader *reader, guint64 from, guint64 to)
{
    Mailbox *self = (Mailbox *)reader;
    to = MIN(to, self->source->size);
    if (from >= to)
        return 0;
    guint64 middle = from + (to - from + 1) / 2, limit = MIN(to, middle + FARTHEST_SPLIT);
    guint64 found = find_separator(self, MAX(middle, self->first + 1), limit);
    return found < to ? found : 0;
}

const DsFormat ds_mbox_format = {
    .name = "mbox",
    .probe = probe,
    .open = open_mailbox,
    .next = next_message,
    .open_child = open_message,
    .split = split,
    .close = close_mailbox,
};
