/* What was read of one line. */
#pragma once

#include <glib.h>

/* A confidence that only listed words and numbers reach. */
#define DS_CERTAIN 95

typedef struct {
    char *text;
    float start, end; /* along the line, from 0 to 1 */
    float confidence; /* 0 to 100, on Tesseract's scale */
    gboolean listed;  /* in the model's word list, or a number */
} DsWord;

/* DsWord, from left to right, and their letters too. */
typedef GArray DsWords;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsWords, g_array_unref)

DsWords *ds_words_new(void);

/* Counts letters and digits. */
typedef struct {
    double characters;
    double confidence; /* summed over them */
    double certain;    /* those of listed words and numbers that were read without hesitation */
} DsTally;

void ds_tally_add(DsTally *tally, const DsWords *words);

/* 0 for none. */
double ds_tally_mean(DsTally tally);
double ds_words_confidence(const DsWords *words);

/* The share of the line from its first word to its last. */
double ds_words_span(const DsWords *words);

/* Takes from `rival`, another reading of the same line, each stretch of words where it is surer by `margin`. */
void ds_words_merge(DsWords **words, const DsWords *rival, double margin);

/* The line as it would be typed: Arabic and Hebrew from right to left, Chinese without spaces. */
char *ds_words_text(const DsWords *words);

/* Typed text with its letters in the order that they stand from left to right. */
char *ds_word_as_seen(const char *text);
