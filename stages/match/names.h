/* The names that are looked for, taken apart into words. */
#pragma once

#include "stages/match/lexicon.h"
#include "store/index/words.h"

enum {
    DS_MAX_NAME_PARTS = 32
};

#define DS_NO_WORD G_MAXUINT

typedef enum {
    DS_PART_WORD,
    DS_PART_MIDDLE, /* a word that texts often leave out: an inner one, or a patronymic */
    DS_PART_INITIAL,
    DS_PART_MINOR, /* a particle, a title, a legal form or a remark */
} DsPartRole;

typedef struct {
    char *text; /* folded */
    DsPartRole role;
    guint word;   /* in the lexicon */
    guint joined; /* this part and the next written as one word, as in OBrien; or DS_NO_WORD */
} DsNamePart;

typedef struct {
    char *text;
    GArray *parts;      /* DsNamePart; none if the name cannot be looked for */
    guint words;        /* parts that are neither initials nor minor */
    guint first, last;  /* of those */
    gboolean is_fixed;  /* a number, an address, or in a script without spaces: every part must come, in order */
    gboolean has_comma; /* so its surname comes first */
} DsName;

typedef struct {
    guint name;
    /* ds_word_bit() of the name's other words, one of which must be near this one, unless an initial is; all bits if it
     * has no others. */
    guint64 company;
} DsWordUse;

typedef struct {
    GArray *all; /* DsName */
    DsLexicon *lexicon;
    GPtrArray *uses; /* by a word's number, its DsWordUse in a GArray; minor words have none */
} DsNames;

/* A DsName for each of the strings, in their order. */
DsNames *ds_names_new(const GPtrArray *texts);
void ds_names_free(DsNames *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DsNames, ds_names_free)

/* DsWordUse, or NULL for a word of a name that cannot be looked for. */
static inline const GArray *ds_uses_of(const DsNames *names, guint word)
{
    return word < names->uses->len ? names->uses->pdata[word] : NULL;
}

static inline guint64 ds_word_bit(guint word)
{
    return (guint64)1 << word % 64;
}

/* Moves to the next word as names count them, which in a script without spaces is one character. */
gboolean ds_next_name_word(DsWords *words);

gboolean ds_is_minor_word(const char *word);

/* Whether a word and the next, with the `size` bytes at `gap` between them, may also be written as one. */
gboolean ds_may_join(const char *word, const char *gap, gsize size);

/* The words that may be joined to the next after a space, up to a NULL. */
extern const char *const ds_name_prefixes[];
