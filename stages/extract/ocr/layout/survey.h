/* A first look at a picture: its chains, and what they say of it as a whole. */
#pragma once

#include "stages/extract/ocr/layout/line.h"

/* A picture with this share of print is no photograph, and a stray glyph in it is probably print too. */
#define DS_CLEAN_SHARE 0.6f

typedef struct {
    GArray *chains;    /* DsLine of both directions and colours, the most like print first. Some are of one glyph */
    GArray *fine_rows; /* DsLine that may be print too small for a chain */
    GArray *blobs;     /* DsBlob */
    GArray *freed;     /* DsBlob: the letters that were cut from blocks (blocks.h); or NULL */

    /* What most of the print is like. */
    gboolean vertical, light;
    float slope, glyph_height;
    guint long_chains; /* that are so, and look like several words */

    float print_share; /* of all the picture's detail of that size */
    gboolean has_columns;
    gboolean ruled;  /* it has a grid, or a rule that something touches */
    gboolean frail;  /* its dark strokes are so thin that they may have fallen apart */
    gboolean dotted; /* as dithering, a dot-matrix printer or heavy grain make it */
} DsSurvey;

void ds_survey(PIX *binary, DsSurvey *survey);
void ds_survey_clear(DsSurvey *survey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DsSurvey, ds_survey_clear)
