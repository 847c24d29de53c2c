#include "stages/extract/formats/archive/member.h"
#include "stages/extract/formats/families.h"
#include "stages/extract/formats/pdf/attachments.h"
#include "stages/extract/formats/pdf/extras.h"
#include "stages/extract/formats/pdf/layout.h"
#include "stages/extract/formats/pdf/pictures.h"
#include "stages/extract/formats/pdf/properties.h"
#include "stages/extract/formats/pdf/raster.h"
#include "stages/extract/formats/pdf/repair.h"
#include "stages/extract/formats/plain/charset.h"

enum {
    LATEST_HEADER = 1024
};

typedef struct {
    DsReader reader;
    const DsReadOptions *options;
    DsPdf *pdf;
    GArray *pages;
    gboolean repaired;
    GArray *attachments;
} PdfReader;

/* Viewers allow bytes before the header. But a mail or a text that only quotes one is no PDF. */
static const char *probe_pdf(DsInput *input)
{
    const guint8 *header = memmem(input->head, MIN(input->head_size, LATEST_HEADER), "%PDF-", 5);
    if (!header)
        return NULL;
    gsize start = header - input->head;
    gboolean has_objects = memmem(header, input->head_size - start, " obj", 4) != NULL;
    gboolean in_mail = memmem(input->head, start, "boundary=", 9) != NULL;
    return start == 0 || (has_objects && !in_mail) ? "application/pdf" : NULL;
}

static DsPdf *open_with_passwords(GBytes *file, GStrv passwords, gboolean *locked)
{
    DsPdf *pdf = ds_pdf_open(file, "", locked);
    for (; *locked && *passwords; passwords++) {
        pdf = ds_pdf_open(file, *passwords, locked);
        /* Only the newest cipher takes UTF-8. */
        g_autofree char *latin = g_convert(*passwords, -1, DS_WINDOWS_1252, DS_UTF8, NULL, NULL, NULL);
        if (*locked && latin && !g_str_equal(latin, *passwords))
            pdf = ds_pdf_open(file, latin, locked);
    }
    return pdf;
}

static void close_pdf(DsReader *reader)
{
    g_autofree PdfReader *self = (PdfReader *)reader;
    g_clear_pointer(&self->attachments, g_array_unref);
    g_clear_pointer(&self->pages, g_array_unref);
    g_clear_pointer(&self->pdf, ds_pdf_close);
}

/* Takes `pdf`, which may be NULL. */
static PdfReader *new_reader(const DsInput *input, DsPdf *pdf, gboolean repaired)
{
    PdfReader *self = g_new(PdfReader, 1);
    *self = (PdfReader){
        .options = input->options, .pdf = pdf, .pages = pdf ? ds_pdf_pages(pdf) : NULL, .repaired = repaired};
    return self;
}

static const DsPdfPage *page_at(const PdfReader *self, guint number)
{
    const DsPdfPage *page =
        self->pages && number < self->pages->len ? &g_array_index(self->pages, DsPdfPage, number) : NULL;
    return page && page->id ? page : NULL;
}

static DsReader *open_pdf(DsInput *input, const char *type, GError **error)
{
    g_autoptr(GBytes) stored = ds_source_bytes(input->source);
    g_autoptr(GBytes) file = ds_pdf_without_padding(stored);
    gboolean locked;
    DsPdf *pdf = open_with_passwords(file, input->options->passwords, &locked);
    if (locked) {
        ds_member_fail_locked(input, error);
        return NULL;
    }
    PdfReader *self = new_reader(input, pdf, FALSE);
    for (int new_catalog = FALSE; new_catalog <= TRUE && !page_at(self, 0); new_catalog++) {
        g_autoptr(GBytes) mended = ds_pdf_repair(file, new_catalog);
        DsPdf *reopened = mended ? ds_pdf_open(mended, "", &locked) : NULL;
        if (reopened) {
            close_pdf(&self->reader);
            self = new_reader(input, reopened, TRUE);
        }
    }
    if (self->pdf)
        return &self->reader;
    close_pdf(&self->reader);
    ds_fail_cause(error, DS_CAUSE_DAMAGED, "the PDF is damaged or cut short, and no page of it was found");
    return NULL;
}

/* What lasts from page to page. */
typedef struct {
    DsMarks *marks;
    DsHyphens *hyphens;
    GString *words;
    GHashTable *given;
} Pass;

static gboolean write_page(PdfReader *self, const DsPdfPage *page, const Pass *pass, DsText *text, GError **error)
{
    if (!page)
        return ds_fail_cause(error, DS_CAUSE_DAMAGED, "it is missing");
    ds_pdf_release_objects(self->pdf);
    gboolean whole = ds_marks_read(pass->marks, self->pdf, page, error);
    if (self->options->ocr_strategy != DS_OCR_ONLY) {
        gsize start = pass->words->len;
        ds_layout_write(pass->marks, pass->hyphens, pass->words);
        ds_text_append(text, pass->words->str + start, (gssize)(pass->words->len - start));
        g_string_append_c(pass->words, '\n');
    }
    ds_text_separate(text, '\n');
    ds_pictures_write(&(DsPagePictures){self->pdf, page, pass->marks, self->options, pass->given}, text);
    ds_pdf_write_annotations(self->pdf, page, text);
    return whole;
}

static gboolean write_text(DsReader *reader, DsText *text, GError **error)
{
    PdfReader *self = (PdfReader *)reader;
    g_autoptr(DsMarks) marks = ds_marks_new(self->pdf);
    g_autoptr(DsHyphens) hyphens = ds_hyphens_new();
    g_autoptr(GString) words = g_string_new(NULL);
    g_autoptr(GHashTable) given = g_hash_table_new(NULL, NULL);
    if (self->repaired || ds_pdf_lacks_pages(self->pdf, self->pages->len))
        ds_text_problem(
            text, g_error_new(DS_CAUSE, DS_CAUSE_DAMAGED, "the PDF is damaged or cut short, so pages may be missing"));
    for (guint number = 0; number < self->pages->len && !ds_text_full(text); number++) {
        GError *problem = NULL;
        ds_text_page(text);
        if (!write_page(self, page_at(self, number), &(Pass){marks, hyphens, words, given}, text, &problem)) {
            g_prefix_error(&problem, "page %u: ", number + 1);
            ds_text_problem(text, problem);
        }
    }
    ds_pdf_write_bookmarks(self->pdf, text);
    ds_pdf_write_form(self->pdf, self->pages, text);
    ds_hyphens_write(hyphens, words, text);
    if (ds_pdf_met_damage(self->pdf))
        ds_text_problem(text, g_error_new(DS_CAUSE, DS_CAUSE_DAMAGED,
                                          "the data of a font, a picture or a group of objects is damaged"));
    return self->pages->len || ds_fail_cause(error, DS_CAUSE_DAMAGED, "the PDF has no pages");
}

static void describe(DsReader *reader, DsDescription *description)
{
    const PdfReader *self = (PdfReader *)reader;
    ds_pdf_describe(self->pdf, description->metadata);
    ds_metadata_set_int(description->metadata, DS_META_PAGES, self->pages->len);
}

static gboolean next_attachment(DsReader *reader, guint64 from, DsChild *child, GError **error)
{
    PdfReader *self = (PdfReader *)reader;
    if (!self->attachments)
        self->attachments = ds_pdf_attachments(self->pdf, self->pages);
    reader->extent = self->attachments->len;
    if (from >= reader->extent)
        return FALSE;
    const DsPdfAttachment *attachment = &g_array_index(self->attachments, DsPdfAttachment, from);
    DsPdfObject *file = ds_pdf_by_id(self->pdf, attachment->id);
    child->position = from;
    child->next = from + 1;
    child->name = g_strdup(attachment->name);
    child->stored_size = (guint64)CLAMP(ds_pdf_number(ds_pdf_get(file, "Length"), 0), 0, G_MAXUINT32);
    ds_metadata_add(child->metadata, "pdf:embeddedFileDescription", attachment->description);
    ds_pdf_set_date(child->metadata, DS_META_MODIFIED, ds_pdf_get(ds_pdf_get(file, "Params"), "ModDate"));
    return TRUE;
}

static DsStream *open_attachment(DsReader *reader, const DsChild *child, GError **error)
{
    PdfReader *self = (PdfReader *)reader;
    DsStream *stream =
        ds_pdf_stream(ds_pdf_by_id(self->pdf, g_array_index(self->attachments, DsPdfAttachment, child->position).id));
    if (!stream)
        ds_fail_cause(error, DS_CAUSE_DAMAGED, "its data is missing from the PDF, or has an unknown filter");
    return stream;
}

static guint64 split_attachments(DsReader *reader, guint64 from, guint64 to)
{
    to = MIN(to, reader->extent);
    return to > from + 1 ? (from + to) / 2 : 0;
}

static GBytes *draw_page(DsReader *reader, guint number, guint width, GError **error)
{
    const PdfReader *self = (PdfReader *)reader;
    if (page_at(self, number))
        return ds_raster_page_png(self->pdf, page_at(self, number), width, error);
    ds_fail_cause(error, DS_CAUSE_DAMAGED, "page %u cannot be drawn", number + 1);
    return NULL;
}

static const DsFormat pdf_format = {
    .name = "pdf",
    .probe = probe_pdf,
    .open = open_pdf,
    .text = write_text,
    .describe = describe,
    .next = next_attachment,
    .open_child = open_attachment,
    .split = split_attachments,
    .page_image = draw_page,
    .close = close_pdf,
};

const DsFormat *const ds_pdf_formats[] = {&pdf_format, NULL};
