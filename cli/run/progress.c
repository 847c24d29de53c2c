#include "cli/run/progress.h"

#include <math.h>

#include "cli/output/figures.h"
#include "cli/output/log.h"
#include "cli/output/safe.h"
#include "cli/output/terminal.h"

#define RATE_MEMORY_SECONDS 20.0
#define FIRST_ESTIMATE_SECONDS 2.0
#define SLOW_ITEM_SECONDS 2.0
#define MIN_LINE_SECONDS 10.0
#define MAX_LINE_SECONDS 300.0
#define MAX_BAR_WIDTH 40

/* The text is read first, and OCR after it; the bar shows whichever is under way. */
typedef struct {
    const char *name;
    double fraction;     /* negative when unknown */
    double seconds_left; /* the same */
} Phase;

void ds_progress_measure(DsProgressView *view, const DsProgress *progress)
{
    double elapsed = progress->seconds - view->seconds;
    if (elapsed <= 0)
        return;
    guint64 bytes = progress->tally->bytes_done;
    guint64 ocr = progress->tally->ocr_done;
    double share = 1 - exp(-elapsed / RATE_MEMORY_SECONDS);
    view->byte_rate += share * (((double)bytes - (double)view->bytes) / elapsed - view->byte_rate);
    view->ocr_rate += share * (((double)ocr - (double)view->ocr) / elapsed - view->ocr_rate);
    view->weight += share * (1 - view->weight);
    view->seconds = progress->seconds;
    view->bytes = bytes;
    view->ocr = ocr;
}

static guint64 files_done(const DsTally *tally)
{
    return tally->files_indexed + tally->files_duplicate + tally->files_unchanged + tally->files_passed_over;
}

static Phase estimate(const DsProgressView *view, const char *name, guint64 done, guint64 total, double rate)
{
    Phase phase = {name, MIN((double)done / (double)total, 1), -1};
    if (view->seconds >= FIRST_ESTIMATE_SECONDS && rate > 0 && done < total)
        phase.seconds_left = (double)(total - done) / (rate / view->weight);
    return phase;
}

static Phase current_phase(const DsProgressView *view, const DsTally *tally)
{
    if (tally->files_found > 0 && !tally->scan_ended)
        return (Phase){"Scanning and reading", -1, -1};
    gboolean text_is_read = tally->bytes_done >= tally->bytes_queued || files_done(tally) >= tally->files_found;
    if (text_is_read && tally->ocr_queued > 0)
        return estimate(view, "OCR", tally->ocr_done, tally->ocr_queued, view->ocr_rate);
    if (!text_is_read)
        return estimate(view, "Reading", tally->bytes_done, tally->bytes_queued, view->byte_rate);
    return (Phase){"Working", -1, -1};
}

static void append_phase(GString *out, Phase phase, double seconds, guint bar_width)
{
    g_string_append(out, phase.name);
    if (phase.fraction >= 0 && bar_width > 0) {
        g_string_append(out, " [");
        for (guint i = 0; i < bar_width; i++)
            g_string_append_c(out, i < phase.fraction * bar_width - 0.5 ? '#' : '-');
        g_string_append_c(out, ']');
    }
    if (phase.fraction >= 0)
        g_string_append_printf(out, " %d%%", (int)(phase.fraction * 100));
    if (phase.seconds_left >= 0)
        g_string_append_printf(out, ", %s left", ds_format_duration(ceil(phase.seconds_left)).text);
    else
        g_string_append_printf(out, ", %s so far", ds_format_duration(seconds).text);
}

static void append_counts(GString *out, const DsProgressView *view, const DsTally *tally)
{
    g_string_append_printf(out, "\n%s", ds_format_count(files_done(tally)).text);
    if (tally->files_found > 0)
        g_string_append_printf(out, " of %s", ds_format_count(tally->files_found).text);
    g_string_append_printf(out, " files, %s documents, %s/s", ds_format_count(tally->documents).text,
                           ds_format_size(view->weight > 0 ? (guint64)MAX(view->byte_rate / view->weight, 0) : 0).text);
    if (tally->ocr_queued > 0)
        g_string_append_printf(out, ", OCR %s of %s", ds_format_count(tally->ocr_done).text,
                               ds_format_count(tally->ocr_queued).text);
}

char *ds_progress_text(const DsProgressView *view, const DsProgress *progress, guint width)
{
    const DsTally *tally = progress->tally;
    g_autoptr(GString) text = g_string_new(NULL);
    append_phase(text, current_phase(view, tally), progress->seconds, MIN(width / 3, MAX_BAR_WIDTH));
    if (tally->files_found > 0 || files_done(tally) > 0 || tally->documents > 0 || tally->ocr_queued > 0)
        append_counts(text, view, tally);
    if (tally->nlp_done > 0)
        g_string_append_printf(text, "\nNLP: %s documents", ds_format_count(tally->nlp_done).text);
    if (progress->slowest_item && progress->slowest_seconds >= SLOW_ITEM_SECONDS) {
        g_autofree char *item = ds_safe_line(progress->slowest_item);
        g_string_append_printf(text, "\nslowest, %s: %s", ds_format_duration(progress->slowest_seconds).text, item);
    }

    g_auto(GStrv) lines = g_strsplit(text->str, "\n", -1);
    if (width == 0)
        return g_strjoinv("; ", lines);
    GString *fitted = g_string_new(NULL);
    for (char **line = lines; *line; line++) {
        g_autofree char *shortened = ds_shorten(*line, width - 1);
        g_string_append_printf(fitted, "%s\n", shortened);
    }
    return g_string_free(fitted, FALSE);
}

void ds_progress_show(const DsProgress *progress, gpointer data)
{
    DsProgressView *view = data;
    ds_progress_measure(view, progress);
    /* A long run logs less and less often. */
    double interval = CLAMP(progress->seconds / 10, MIN_LINE_SECONDS, MAX_LINE_SECONDS);
    if (view->live) {
        g_autofree char *lines = ds_progress_text(view, progress, ds_terminal_width(stderr));
        ds_log_set_footer(lines);
    } else if (progress->seconds - view->last_line >= interval) {
        g_autofree char *line = ds_progress_text(view, progress, 0);
        g_message("%s", line);
        view->last_line = progress->seconds;
    }
}

void ds_progress_end(DsProgressView *view)
{
    if (view->live)
        ds_log_set_footer(NULL);
}
