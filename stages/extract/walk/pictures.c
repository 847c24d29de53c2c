/* Counts an item's pictures in the text pass, and recognises them, through the supervisor's cache, in the OCR pass. */
#include <string.h>

#include "stages/extract/formats/image/pix.h"
#include "stages/extract/walk/walk.h"

static char *describe_doubt(const DsOcrResult *result)
{
    if (result->doubt == DS_DOUBT_TOO_SMALL)
        return g_strdup("some print is too small for OCR; look at it, or find a sharper copy");
    if (result->doubt == DS_DOUBT_STRAY)
        return g_strdup("OCR could not read some words; look at them, or add the language of their script");
    return g_strdup_printf("OCR read it with a confidence of only %d%%", result->confidence);
}

/* The record that the cache keeps for a picture. */
static GBytes *pack_result(const DsOcrResult *result, const GError *error)
{
    DsRecord record;
    ds_record_start(&record);
    ds_record_string(&record, "text", result->text);
    ds_record_int(&record, "confidence", result->confidence);
    if (error) {
        ds_record_string(&record, "cause", ds_cause_name(ds_cause_of(error)));
        ds_record_string(&record, "reason", error->message);
    } else if (result->doubt) {
        g_autofree char *reason = describe_doubt(result);
        ds_record_string(&record, "cause", ds_cause_name(DS_CAUSE_OCR_CONFIDENCE));
        ds_record_string(&record, "reason", reason);
    }
    return ds_record_finish(&record);
}

static void use_result(DsPictures *pictures, DsText *text, GBytes *result)
{
    g_auto(DsUnpacked) unpacked = {0};
    const msgpack_object *record = ds_unpack_bytes(&unpacked, result);
    g_autofree char *words = ds_field_string(record, "text");
    if (words && *words) {
        ds_text_separate(text, '\n');
        ds_text_append(text, words, -1);
        ds_text_separate(text, '\n');
        pictures->recognised++;
        pictures->confidences += ds_field_int(record, "confidence");
    }
    g_autofree char *name = ds_field_string(record, "cause");
    g_autofree char *reason = ds_field_string(record, "reason");
    DsCause cause = ds_cause_from_name(name);
    if (cause == DS_CAUSE_COUNT)
        return;
    guint page = ds_text_page_number(text);
    ds_text_problem(text, page ? g_error_new(DS_CAUSE, cause, "page %u: %s", page, reason)
                               : g_error_new_literal(DS_CAUSE, cause, reason));
}

static GBytes *ask(DsWalker *walker, DsWalkFrame kind, const char *key)
{
    int no_file;
    g_autoptr(GBytes) cached = walker->link->ask(walker->link, kind, key, strlen(key), &no_file);
    return g_bytes_get_size(cached) ? g_steal_pointer(&cached) : NULL;
}

static void tell(DsWalker *walker, const char *key, GBytes *result)
{
    DsRecord record;
    ds_walk_begin_record(walker, &record);
    ds_record_string(&record, "key", key);
    ds_record_bytes(&record, "value", result);
    ds_walk_send_record(walker, DS_FRAME_OCR, &record);
    walker->link->flush(walker->link);
}

static char *key_of(const void *data, gsize size, const guint64 *numbers, gsize count)
{
    g_autoptr(DsDigester) digester = ds_digester_new("SHA256", "");
    ds_digester_begin(digester);
    ds_digester_add(digester, numbers, count * sizeof *numbers);
    ds_digester_add(digester, data, size);
    return ds_digester_end(digester);
}

void ds_pictures_clear(DsPictures *pictures)
{
    g_clear_pointer(&pictures->last_bytes, g_bytes_unref);
    g_clear_pointer(&pictures->last_hash, g_free);
}

/* Sets `*lasting` unless another try might go better. */
static GBytes *recognise(DsPictures *pictures, const DsPicture *picture, gboolean *lasting)
{
    DsWalker *walker = pictures->item->walker;
    g_autoptr(GError) error = NULL;
    DsRaster raster = {0};
    DsOcrResult result = {0};
    g_autoptr(GBytes) bytes = NULL;
    if (picture->load)
        bytes = picture->load(picture->data, &error);
    else if (picture->draw(picture->data, &raster, &error))
        bytes = raster.pixels;
    g_autoptr(PIX) hues = raster.hues;
    if (!bytes)
        return pack_result(&result, error);

    /* All the frames of an image come as the same bytes. */
    if (bytes != pictures->last_bytes) {
        ds_pictures_clear(pictures);
        pictures->last_bytes = g_bytes_ref(bytes);
        pictures->last_hash = key_of(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), NULL, 0);
    }
    guint64 shape[] = {picture->frame, raster.width, raster.stride, raster.x_dpi, raster.y_dpi};
    g_autofree char *of_hues =
        hues ? key_of(pixGetData(hues), (gsize)4 * pixGetWpl(hues) * pixGetHeight(hues), NULL, 0) : NULL;
    g_autofree char *hashes = g_strconcat(pictures->last_hash, of_hues, NULL);
    g_autofree char *key = key_of(hashes, strlen(hashes), shape, G_N_ELEMENTS(shape));
    *lasting = TRUE;
    GBytes *packed = ask(walker, DS_FRAME_CLAIM_OCR, key);
    if (packed)
        return packed;

    if (!walker->ocr)
        walker->ocr = ds_ocr_new(&walker->ocr_options);
    if (picture->load)
        ds_ocr_read_image(walker->ocr, bytes, picture->frame, &result, &error);
    else
        ds_ocr_read_raster(walker->ocr, &raster, &result, &error);
    packed = pack_result(&result, error);
    g_free(result.text);
    *lasting = !error || (ds_cause_of(error) != DS_CAUSE_OCR_TIMEOUT && ds_cause_of(error) != DS_CAUSE_MEMORY);
    tell(walker, key, *lasting ? packed : NULL);
    return packed;
}

/* A second key, by the picture's place in its item, finds the result without drawing the picture again. */
static GBytes *result_for(DsPictures *pictures, const DsPicture *picture, guint64 number)
{
    DsItem *item = pictures->item;
    DsWalker *walker = item->walker;
    g_autofree char *owner = item->digest ? g_strdup(item->digest) : g_strconcat(walker->root_id, item->locator, NULL);
    guint64 place[] = {number, walker->setup.read.ocr_strategy};
    g_autofree char *key = picture->draw ? key_of(owner, strlen(owner), place, G_N_ELEMENTS(place)) : NULL;
    GBytes *result = key ? ask(walker, DS_FRAME_ASK_OCR, key) : NULL;
    if (result)
        return result;

    g_autoptr(GError) error = NULL;
    if (!ds_walk_enter(item, DS_PHASE_PICTURE, number, &error))
        return pack_result(&(DsOcrResult){0}, error);
    gboolean lasting = FALSE;
    result = recognise(pictures, picture, &lasting);
    if (key && lasting)
        tell(walker, key, result);
    ds_walk_enter(item, DS_PHASE_TEXT, 0, NULL);
    return result;
}

void ds_pictures_meet(DsText *text, const DsPicture *picture, gpointer data)
{
    DsPictures *pictures = data;
    DsPart *range = &pictures->range;
    guint64 number = pictures->count++;
    DsWalker *walker = pictures->item->walker;
    if (range->kind != DS_PART_TEXT || number < range->from || number >= range->to || ds_walk_halted(walker))
        return;

    range->from = number;
    ds_walk_consider_text_yield(walker, range);
    pictures->whole &= range->to == DS_TO_THE_END;
    g_autoptr(GBytes) result = result_for(pictures, picture, number);
    use_result(pictures, text, result);
}
