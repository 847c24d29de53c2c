#include "stages/extract/formats/image/patches.h"

/* A word makes this many such tiles that touch. */
#define MIN_TILES 3
#define MIN_REACH 2 /* tiles */

/* Each group of tiles that touch reaches as far as the next letter or word would be. */
BOXA *ds_find_patches(PIX *marked)
{
    l_int32 count = 0;
    if (pixCountPixels(marked, &count, NULL) != 0 || count < MIN_TILES)
        return NULL;
    g_autoptr(BOXA) touching = pixConnCompBB(marked, 8), reaching = boxaCreate(0);
    for (int i = 0, left, top, width, height; i < boxaGetCount(touching); i++) {
        boxaGetBoxGeometry(touching, i, &left, &top, &width, &height);
        int reach = MIN_REACH + MIN(width, height) / 2;
        if (MAX(width, height) >= MIN_TILES)
            boxaAddBox(reaching, boxCreate(left - reach, top - reach, width + 2 * reach, height + 2 * reach), L_INSERT);
    }
    return boxaGetCount(reaching) ? boxaCombineOverlaps(reaching, NULL) : NULL;
}
