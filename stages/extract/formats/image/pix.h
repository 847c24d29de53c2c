/* Leptonica's images, with scope cleanup. Its functions accept NULL, and return NULL when memory runs out. */
#pragma once

#include <glib.h>
#include <leptonica/allheaders.h>

static inline void ds_pix_free(PIX *pix)
{
    pixDestroy(&pix);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PIX, ds_pix_free)

static inline void ds_pixa_free(PIXA *pixa)
{
    pixaDestroy(&pixa);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PIXA, ds_pixa_free)

static inline void ds_box_free(BOX *box)
{
    boxDestroy(&box);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BOX, ds_box_free)

static inline void ds_boxa_free(BOXA *boxa)
{
    boxaDestroy(&boxa);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BOXA, ds_boxa_free)

static inline l_uint32 *ds_pix_row(PIX *pix, int y)
{
    return pixGetData(pix) + (gsize)y * pixGetWpl(pix);
}

static inline void ds_pix_row_from_rgb(l_uint32 *row, const guint8 *rgb, int width)
{
    for (int x = 0; x < width; x++, rgb += 3)
        row[x] = (l_uint32)rgb[0] << 24 | rgb[1] << 16 | rgb[2] << 8;
}

/* Frees `*pix` and puts `next` in its place. */
static inline void ds_pix_replace(PIX **pix, PIX *next)
{
    pixDestroy(pix);
    *pix = next;
}
