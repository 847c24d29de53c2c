#include "stages/extract/ocr/layout/binarise.h"

#include "stages/extract/formats/image/patches.h"

#define TILE DS_TILE

/* A tile shows something if its range of grey is at least this, well above the picture's grain, and not far below that
 * of its boldest print. */
#define MIN_CONTRAST 20
#define GRAIN_SHARE 0.2
#define GRAIN_FACTOR 2.2
#define BOLD_SHARE 0.99
#define BOLD_FACTOR 0.22

/* A picture this narrow may be text all over, and show no grain. */
#define CROPPED_SIDE 128

/* How far the threshold moves from the middle towards the background, which keeps thin strokes whole. */
#define BACKGROUND_PULL 0.35

/* The weight of a tile that shows something by itself, against the nine around it. */
#define OWN_WEIGHT 0.6

#define LOPSIDED 0.4

#define UNDECIDED (-1000)

typedef struct {
    guint8 darkest, lightest, mean;
    gint16 threshold;
} Tile;

typedef struct {
    Tile *tiles;
    int columns, rows;
} Grid;

/* In Leptonica's order of bytes. Past the right edge, the last pixel is repeated. */
typedef union {
    guint8 bytes[TILE];
    l_uint32 words[TILE / 4];
    guint64 halves[2];
} TileRow;

static inline TileRow load(const l_uint32 *row, int left, int width)
{
    TileRow pixels;
    if (left + TILE <= width) {
        memcpy(&pixels, row + left / 4, TILE);
        return pixels;
    }
    for (int i = 0; i < TILE; i++)
        SET_DATA_BYTE(pixels.words, i, GET_DATA_BYTE(row, MIN(left + i, width - 1)));
    return pixels;
}

static Tile measure_tile(const l_uint32 *row, gsize words, int left, int width, int height)
{
    TileRow darkest = load(row, left, width), lightest = darkest;
    guint16 sums[TILE] = {0};
    for (int y = 0; y < height; y++) {
        TileRow pixels = load(row + y * words, left, width);
        for (int i = 0; i < TILE; i++) {
            darkest.bytes[i] = MIN(darkest.bytes[i], pixels.bytes[i]);
            lightest.bytes[i] = MAX(lightest.bytes[i], pixels.bytes[i]);
            sums[i] += pixels.bytes[i];
        }
    }
    Tile tile = {.darkest = 255, .threshold = UNDECIDED};
    int sum = 0;
    for (int i = 0; i < TILE; i++) {
        tile.darkest = MIN(tile.darkest, darkest.bytes[i]);
        tile.lightest = MAX(tile.lightest, lightest.bytes[i]);
        sum += sums[i];
    }
    tile.mean = sum / (TILE * height);
    return tile;
}

static int range_at_share(const Grid *grid, double share)
{
    int count = grid->columns * grid->rows, ranges[256] = {0}, range = 0;
    for (int i = 0; i < count; i++)
        ranges[grid->tiles[i].lightest - grid->tiles[i].darkest]++;
    for (int seen = ranges[0]; seen < count * share;)
        seen += ranges[++range];
    return range;
}

/* `visible` gets what it would be without bold print. */
static int least_contrast(const Grid *grid, int *visible)
{
    int grain = range_at_share(grid, GRAIN_SHARE), bold = range_at_share(grid, BOLD_SHARE);
    gboolean cropped = MIN(grid->columns, grid->rows) * TILE <= CROPPED_SIDE;
    int above_grain = MIN(grain * GRAIN_FACTOR, cropped || bold > 2 * grain ? bold / 2 : 128);
    *visible = MAX(above_grain, MIN_CONTRAST);
    return MAX(*visible, bold * BOLD_FACTOR);
}

static double threshold_between(int darkest, int lightest, double mean)
{
    double middle = (darkest + lightest + 1) / 2.0;
    return middle + (mean - middle) * BACKGROUND_PULL;
}

static void decide_by_contrast(const Grid *grid, int column, int row, int contrast)
{
    int darkest = 255, lightest = 0, sum = 0, count = 0;
    for (int y = MAX(row - 1, 0); y <= MIN(row + 1, grid->rows - 1); y++) {
        for (int x = MAX(column - 1, 0); x <= MIN(column + 1, grid->columns - 1); x++, count++) {
            const Tile *near = &grid->tiles[y * grid->columns + x];
            darkest = MIN(darkest, near->darkest);
            lightest = MAX(lightest, near->lightest);
            sum += near->mean;
        }
    }
    if (lightest - darkest < contrast)
        return;

    /* Thin or pale print must not be judged by a bolder neighbour alone. */
    Tile *tile = &grid->tiles[row * grid->columns + column];
    double threshold = threshold_between(darkest, lightest, (double)sum / count);
    if (tile->lightest - tile->darkest >= contrast)
        threshold += (threshold_between(tile->darkest, tile->lightest, tile->mean) - threshold) * OWN_WEIGHT;
    tile->threshold = threshold;
}

/* Marks on a ground leave the mean near one end of the range, and grain leaves it in the middle. */
static gboolean has_marks(const Tile *tile, int contrast)
{
    int range = tile->lightest - tile->darkest;
    return range >= contrast && ABS(2 * tile->mean - tile->lightest - tile->darkest) >= range * LOPSIDED;
}

static void note_faint(const Grid *grid, int index, DsFaint *faint)
{
    if (!faint->tiles)
        faint->tiles = pixCreate(grid->columns, grid->rows, 1);
    pixSetPixel(faint->tiles, index % grid->columns, index / grid->columns, 1);
}

/* A flat tile is all on the side that the nearest threshold puts it, and passes that on across any gradient. */
static void decide(const Grid *grid, DsFaint *faint)
{
    int visible, contrast = faint->contrast = least_contrast(grid, &visible), count = grid->columns * grid->rows,
                 decided = 0;
    g_autofree int *queue = g_new(int, count);
    for (int i = 0; i < count; i++) {
        decide_by_contrast(grid, i % grid->columns, i / grid->columns, contrast);
        if (grid->tiles[i].threshold != UNDECIDED)
            queue[decided++] = i;
        else if (has_marks(&grid->tiles[i], visible))
            note_faint(grid, i, faint);
    }
    for (int next = 0; next < decided; next++) {
        int at = queue[next], column = at % grid->columns;
        int around[] = {at - (column > 0), at + (column + 1 < grid->columns), at - grid->columns, at + grid->columns};
        for (gsize i = 0; i < G_N_ELEMENTS(around); i++) {
            if (around[i] < 0 || around[i] >= count || grid->tiles[around[i]].threshold != UNDECIDED)
                continue;
            Tile *tile = &grid->tiles[around[i]];
            tile->threshold = tile->mean + (tile->mean < grid->tiles[at].threshold ? contrast : -contrast);
            queue[decided++] = around[i];
        }
    }
}

static void apply(const Grid *grid, PIX *grey, PIX *binary)
{
    TileRow bits;
    for (int i = 0; i < TILE; i++)
        SET_DATA_BYTE(bits.words, i, 0x80 >> i % 8);

    for (int y = 0, width = pixGetWidth(grey), height = pixGetHeight(grey); y < height; y++) {
        const l_uint32 *from = ds_pix_row(grey, y);
        l_uint32 *to = ds_pix_row(binary, y);
        const Tile *tiles = grid->tiles + y / TILE * grid->columns;
        for (int column = 0; column < grid->columns; column++) {
            TileRow pixels = load(from, column * TILE, width);
            guint8 threshold = CLAMP(tiles[column].threshold, 0, 255);
            for (int i = 0; i < TILE; i++)
                pixels.bytes[i] = -(pixels.bytes[i] < threshold) & bits.bytes[i];

            /* The product's top byte is the sum of all eight. */
            const guint64 ones = 0x0101010101010101;
            guint32 dark = (pixels.halves[0] * ones >> 56) << 8 | pixels.halves[1] * ones >> 56;
            to[column / 2] |= dark << (column % 2 ? 0 : TILE);
        }
    }
}

PIX *ds_binarise_noting_faint(PIX *pix, DsFaint *faint)
{
    *faint = (DsFaint){0};
    if (pixGetDepth(pix) == 1)
        return pixClone(pix);
    int width = pixGetWidth(pix), height = pixGetHeight(pix);
    PIX *binary = pixCreate(width, height, 1);
    if (!binary)
        return NULL;

    Grid grid = {.columns = (width + TILE - 1) / TILE, .rows = (height + TILE - 1) / TILE};
    g_autofree Tile *tiles = grid.tiles = g_new(Tile, (gsize)grid.columns * grid.rows);
    for (int row = 0; row < grid.rows; row++) {
        const l_uint32 *pixels = ds_pix_row(pix, row * TILE);
        for (int column = 0, words = pixGetWpl(pix); column < grid.columns; column++)
            tiles[row * grid.columns + column] =
                measure_tile(pixels, words, column * TILE, width, MIN(TILE, height - row * TILE));
    }
    decide(&grid, faint);
    apply(&grid, pix, binary);
    pixSetPadBits(binary, 0);
    return binary;
}

PIX *ds_binarise(PIX *pix)
{
    DsFaint faint;
    PIX *binary = ds_binarise_noting_faint(pix, &faint);
    pixDestroy(&faint.tiles);
    return binary;
}
