/* JPEG (ITU-T T.81, annex B) with JFIF. For OCR its planes are taken as they are stored, and never mixed into colours.
 */
#include <setjmp.h>
#include <stdio.h>

#include <jerror.h>
#include <jpeglib.h>

#include "stages/extract/formats/image/hues.h"
#include "stages/extract/formats/image/psd.h"

enum {
    SOF0 = 0xc0,
    DHT = 0xc4,
    JPG = 0xc8,
    DAC = 0xcc,
    SOF15 = 0xcf,
    RST0 = 0xd0,
    SOI = 0xd8,
    SOS = 0xda,
    APP0 = 0xe0,
    APP1 = 0xe1,
    APP13 = 0xed,
    COM = 0xfe,
};

static const char *jpeg_probe(DsCursor head)
{
    return DS_MATCH(&head, "\xff\xd8\xff") ? "image/jpeg" : NULL;
}

static void read_segment(guint marker, DsCursor segment, DsImage *image)
{
    if (marker >= SOF0 && marker <= SOF15 && marker != DHT && marker != JPG && marker != DAC && !image->width) {
        image->bits = ds_cursor_u8(&segment);
        image->height = ds_cursor_u16_be(&segment);
        image->width = ds_cursor_u16_be(&segment);
    } else if (marker == APP0 && DS_MATCH(&segment, "JFIF\0")) {
        ds_cursor_skip(&segment, 3); /* version and units: only the ratio is used */
        image->x_dpi = ds_cursor_u16_be(&segment);
        image->y_dpi = ds_cursor_u16_be(&segment);
    } else if (marker == APP1 && !image->exif.size && DS_MATCH(&segment, "Exif\0\0")) {
        image->exif = ds_cursor_rest(&segment);
    } else if (marker == APP1 && DS_MATCH(&segment, "http://ns.adobe.com/xap/1.0/\0")) {
        image->xmp = ds_cursor_rest(&segment);
    } else if (marker == APP13 && DS_MATCH(&segment, "Photoshop 3.0\0")) {
        ds_psd_find_metadata(segment, image);
    } else if (marker == COM) {
        ds_image_add_text(image->metadata, "w:Comments", segment);
    }
}

static void jpeg_inspect(DsCursor file, DsImage *image)
{
    for (guint marker = 0; marker != SOS && !file.overrun;) {
        if (ds_cursor_u8(&file) != 0xff)
            continue;
        while ((marker = ds_cursor_u8(&file)) == 0xff)
            ;
        if (marker < SOF0 || (marker >= RST0 && marker <= SOI))
            continue;
        guint length = ds_cursor_u16_be(&file);
        read_segment(marker, ds_cursor_sub(&file, MAX(length, 2) - 2), image);
    }
}

typedef struct {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    jmp_buf escape;
    GError *error;
    PIX *pix;
    PIX *blue, *red; /* beside a grey `pix` */
    int x_step, y_step;
} Decoder;

static void note_fault(j_common_ptr jpeg)
{
    Decoder *decoder = (Decoder *)jpeg;
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    if (!decoder->error)
        ds_fail_cause(&decoder->error, jpeg->err->msg_code == JERR_OUT_OF_MEMORY ? DS_CAUSE_MEMORY : DS_CAUSE_DAMAGED,
                      "JPEG: %s", message);
}

static void on_error(j_common_ptr jpeg)
{
    note_fault(jpeg);
    longjmp(((Decoder *)jpeg)->escape, 1);
}

/* Most warnings are of harmless oddities. These two mean that pixels are missing. */
static void on_message(j_common_ptr jpeg, int level)
{
    if (jpeg->err->msg_code == JWRN_HIT_MARKER || jpeg->err->msg_code == JWRN_MUST_RESYNC)
        note_fault(jpeg);
}

/* Adobe's writers store inks inverted. */
static void inks_to_rgb(l_uint32 *row, guint width, gboolean inverted)
{
    for (guint x = 0; x < width; x++) {
        l_uint32 light = inverted ? row[x] : ~row[x];
        for (int channel = COLOR_RED; channel <= COLOR_BLUE; channel++)
            SET_DATA_BYTE(row + x, channel, GET_DATA_BYTE(&light, channel) * GET_DATA_BYTE(&light, 3) / 255);
    }
}

/* Whether it is YCbCr with its lightness at full size, and both colour differences sampled alike. */
static gboolean has_usual_planes(const struct jpeg_decompress_struct *jpeg)
{
    const jpeg_component_info *planes = jpeg->comp_info;
    return jpeg->jpeg_color_space == JCS_YCbCr && planes[0].h_samp_factor != 3 && planes[0].v_samp_factor != 3 &&
           planes[1].h_samp_factor * planes[1].v_samp_factor * planes[2].h_samp_factor * planes[2].v_samp_factor == 1;
}

static void read_planes(Decoder *decoder)
{
    struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    jpeg->raw_data_out = TRUE;
    jpeg_start_decompress(jpeg);
    decoder->x_step = jpeg->max_h_samp_factor;
    decoder->y_step = jpeg->max_v_samp_factor;
    PIX **planes[] = {&decoder->pix, &decoder->blue, &decoder->red};
    JSAMPARRAY strips[G_N_ELEMENTS(planes)];
    for (gsize i = 0; i < G_N_ELEMENTS(planes); i++) {
        const jpeg_component_info *plane = &jpeg->comp_info[i];
        *planes[i] = ds_image_canvas(plane->downsampled_width, plane->downsampled_height, 8,
                                     decoder->error ? NULL : &decoder->error);
        if (!*planes[i])
            return;
        strips[i] = jpeg->mem->alloc_sarray((j_common_ptr)jpeg, JPOOL_IMAGE, plane->width_in_blocks * DCTSIZE,
                                            plane->v_samp_factor * DCTSIZE);
    }
    for (int strip = 0; jpeg->output_scanline < jpeg->output_height; strip++) {
        jpeg_read_raw_data(jpeg, strips, jpeg->max_v_samp_factor * DCTSIZE);
        for (gsize i = 0; i < G_N_ELEMENTS(planes); i++) {
            int rows = jpeg->comp_info[i].v_samp_factor * DCTSIZE;
            for (int y = strip * rows; y < MIN((strip + 1) * rows, pixGetHeight(*planes[i])); y++)
                memcpy(ds_pix_row(*planes[i], y), strips[i][y % rows], pixGetWidth(*planes[i]));
        }
    }
}

static void decompress(Decoder *decoder, DsCursor file, gboolean colour)
{
    struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    if (setjmp(decoder->escape))
        return;
    jpeg_create_decompress(jpeg);
    jpeg_mem_src(jpeg, file.data, file.size);
    jpeg_read_header(jpeg, TRUE);
    if (!colour && has_usual_planes(jpeg)) {
        read_planes(decoder);
        return;
    }
    jpeg->out_color_space = jpeg->num_components == 4             ? JCS_CMYK
                            : colour || jpeg->num_components == 3 ? JCS_EXT_RGBX
                                                                  : JCS_GRAYSCALE;
    jpeg_start_decompress(jpeg);

    decoder->pix = ds_image_canvas(jpeg->output_width, jpeg->output_height, 8 * jpeg->output_components,
                                   decoder->error ? NULL : &decoder->error);
    while (decoder->pix && jpeg->output_scanline < jpeg->output_height) {
        JSAMPROW row = (JSAMPROW)ds_pix_row(decoder->pix, jpeg->output_scanline);
        jpeg_read_scanlines(jpeg, &row, 1);
    }
}

static PIX *jpeg_decode(const DsImage *image, gboolean colour, GError **error)
{
    Decoder decoder = {0};
    decoder.jpeg.err = jpeg_std_error(&decoder.errors);
    decoder.errors.error_exit = on_error;
    decoder.errors.emit_message = on_message;
    decompress(&decoder, image->coded, colour);

    pixEndianByteSwap(decoder.pix);
    for (guint y = 0; decoder.pix && decoder.jpeg.out_color_space == JCS_CMYK && y < decoder.jpeg.output_scanline; y++)
        inks_to_rgb(ds_pix_row(decoder.pix, y), decoder.jpeg.output_width, decoder.jpeg.saw_Adobe_marker);
    jpeg_destroy_decompress(&decoder.jpeg);
    g_autoptr(PIX) blue = decoder.blue, red = decoder.red;
    if (red && image->hues) {
        pixEndianByteSwap(blue);
        pixEndianByteSwap(red);
        *image->hues = ds_hues_of_planes(decoder.pix, blue, red, decoder.x_step, decoder.y_step);
    }
    if (decoder.error)
        g_propagate_error(error, decoder.error);
    return decoder.pix;
}

const DsImageCodec ds_jpeg_codec = {jpeg_probe, jpeg_inspect, jpeg_decode};
