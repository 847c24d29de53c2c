/* The letters beyond ASCII that languages are written in, and the signs that go with them. */
#pragma once

#include <glib.h>

typedef struct {
    const char *languages; /* ISO 639 codes, between spaces */
    const char *letters;   /* in lower case, the commonest first */
    guint rarity;          /* in bits: how much less it is expected than others of its charset */
} DsAlphabet;

#define DS_WESTERN_ALPHABETS 9
#define DS_LATIN_ALPHABETS 20
#define DS_ALPHABETS 27

/* The Latin ones come first, and among them the Western. */
extern const DsAlphabet ds_alphabets[DS_ALPHABETS];

/* The letter's place in the alphabet, in either case, or -1. */
int ds_alphabet_rank(const DsAlphabet *alphabet, gunichar letter);

/* Whether it is a sign that may stand there: `inside` a word, or beside one. */
gboolean ds_is_fitting_sign(gunichar character, gboolean inside);
