/* "Did you mean ...?" */
#pragma once

/* The candidate (up to a NULL) that `word` most likely misspells or shortens, or NULL if none is close. */
const char *ds_nearest_word(const char *word, const char *const *candidates);

/* Stricter, for a word that may well be meant as it is: the candidate that differs from it only in case and by a slip
 * or two. NULL if there is none, or if the word is a candidate. */
const char *ds_misspelled_word(const char *word, const char *const *candidates);
