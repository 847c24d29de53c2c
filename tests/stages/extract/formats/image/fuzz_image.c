/* An input is an image file. Its metadata is read, and if it is small its pixels are decoded and surveyed for text. */
#include "stages/extract/formats/families.h"
#include "stages/extract/formats/image/image.h"
#include "stages/extract/ocr/layout/binarise.h"
#include "stages/extract/ocr/layout/survey.h"
#include "tests/support/reading.h"

#define MAX_PIXELS 40000

/* libheif loses a few bytes of the AV1 decoder's when a picture is damaged. */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
    return "leak:libdav1d";
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    exercise_format(ds_image_formats[0], data, size);

    g_autoptr(GBytes) file = g_bytes_new_static(data, size);
    g_autoptr(PIX) hues = NULL, pix = ds_image_decode(file, 0, &hues, MAX_PIXELS, NULL);
    g_autoptr(PIX) binary = pix ? ds_binarise(pix) : NULL;
    if (!binary)
        return 0;
    g_auto(DsSurvey) survey;
    ds_survey(binary, &survey);
    for (guint i = 0; i < MIN(survey.chains->len, 4); i++)
        ds_pix_free(ds_line_picture(pix, &g_array_index(survey.chains, DsLine, i), i % 2, 36));
    return 0;
}
