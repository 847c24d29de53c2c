#include "stages/extract/ocr/recogniser/beam.h"

#include <math.h>
#include <stdlib.h>

#define BEAM_WIDTH 8
#define MAX_CHOICES 6
#define LOGIT_RANGE 9.0f /* below a step's best, past which a class is no choice */
#define BEAM_RANGE 1e-4f

/* How much less likely a word is for being neither listed nor a number, and again for each step of its length. */
#define UNLISTED_ODDS 0.1f
#define UNLISTED_STEP_ODDS 0.92f
#define MAX_CHARGED_STEPS 100
#define LETTER_STEPS 8 /* after which a pause is no part of a word */

/* In steps: how far from a letter's peak another reading may put its own. */
#define PEAK_SPREAD 1.6f

/* Tesseract's scale: a word's confidence falls with the logarithm of its weakest letter's probability. */
#define CONFIDENCE_SLOPE 35.0f
#define UNLISTED_SLOPE 2.25f
#define BASE_DOUBT 0.085f

typedef struct {
    guint count;
    guint32 classes[MAX_CHOICES];
    float probabilities[MAX_CHOICES];
} Choices;

typedef enum {
    BETWEEN_WORDS, /* or after punctuation */
    IN_LISTED_WORD,
    IN_NUMBER,
    IN_UNLISTED_WORD,
} WordState;

/* A class that a path has given. */
typedef struct {
    guint32 previous; /* 0 for the line's start, which is the first label */
    guint32 class;
    guint32 character; /* the one that it completes, or DS_NO_CHARACTER */
    guint32 step;
    gboolean unlisted; /* its word so far; for a space, the word before */
} Label;

/* All the ways to give one sequence of labels by the present step. */
typedef struct {
    guint64 hash;
    float ending_in_blank, ending_in_label;
    Label last;
    guint32 index; /* of `last` among the search's labels, or 0 while it is not stored */
    guint32 prefix;
    guint32 word_start;
    WordState state;
    DsWordPlace place;
} Path;

typedef struct {
    guint count;
    Path paths[BEAM_WIDTH * (1 + 2 * MAX_CHOICES)];
} Beam;

static void find_choices(const float *logits, gsize classes, Choices *choices)
{
    float best = -G_MAXFLOAT, total = 0;
    for (gsize i = 0; i < classes; i++)
        best = MAX(best, logits[i]);

    choices->count = 0;
    for (gsize i = 0; i < classes; i++) {
        if (logits[i] < best - LOGIT_RANGE)
            continue;
        float weight = expf(logits[i] - best);
        total += weight;
        guint at = choices->count < MAX_CHOICES ? choices->count++ : MAX_CHOICES;
        for (; at > 0 && choices->probabilities[at - 1] < weight; at--) {
            if (at < MAX_CHOICES) {
                choices->classes[at] = choices->classes[at - 1];
                choices->probabilities[at] = choices->probabilities[at - 1];
            }
        }
        if (at < MAX_CHOICES) {
            choices->classes[at] = i;
            choices->probabilities[at] = weight;
        }
    }
    for (guint i = 0; i < choices->count; i++)
        choices->probabilities[i] /= total;
}

static float weight_of(const Path *path)
{
    return path->ending_in_blank + path->ending_in_label;
}

static gboolean is_unfinished(const Path *path)
{
    return path->state == IN_LISTED_WORD && !path->place.complete;
}

static WordState next_state(const DsAlphabet *alphabet, Path *path, guint32 character)
{
    DsCharacterKind kind = ds_alphabet_character(alphabet, character)->kind;
    if (path->state == IN_UNLISTED_WORD)
        return IN_UNLISTED_WORD;
    if (path->state == IN_LISTED_WORD && ds_alphabet_follow(alphabet, &path->place, character))
        return IN_LISTED_WORD;
    if (kind == DS_KIND_OTHER)
        return is_unfinished(path) ? IN_UNLISTED_WORD : BETWEEN_WORDS;
    if (kind == DS_KIND_DIGIT)
        return path->state == IN_LISTED_WORD ? IN_UNLISTED_WORD : IN_NUMBER;
    path->place = (DsWordPlace){0};
    return path->state == BETWEEN_WORDS && ds_alphabet_follow(alphabet, &path->place, character) ? IN_LISTED_WORD
                                                                                                 : IN_UNLISTED_WORD;
}

static float unlisted_odds(const Path *path, guint32 step)
{
    return UNLISTED_ODDS * powf(UNLISTED_STEP_ODDS, MIN(step - path->word_start, MAX_CHARGED_STEPS));
}

/* A word is charged for its steps so far as soon as it is known to be unlisted, and from then on step by step. */
static void add_character(const DsAlphabet *alphabet, Path *path, guint32 character)
{
    gboolean charged = path->state == IN_UNLISTED_WORD;
    if (path->state == BETWEEN_WORDS)
        path->word_start = path->last.step;
    WordState state = character == DS_SPACE ? BETWEEN_WORDS : next_state(alphabet, path, character);
    path->last.unlisted = charged || state == IN_UNLISTED_WORD || (character == DS_SPACE && is_unfinished(path));
    if (path->last.unlisted && !charged && alphabet->edges.size)
        path->ending_in_label *= unlisted_odds(path, path->last.step);
    path->state = state;
}

static void add_path(Beam *beam, const Path *path)
{
    for (Path *same = beam->paths; same < beam->paths + beam->count; same++) {
        if (same->hash != path->hash)
            continue;
        float blank = same->ending_in_blank + path->ending_in_blank;
        float label = same->ending_in_label + path->ending_in_label;
        if (weight_of(path) > weight_of(same))
            *same = *path;
        same->ending_in_blank = blank;
        same->ending_in_label = label;
        return;
    }
    beam->paths[beam->count++] = *path;
}

static void add_label(Beam *beam, const DsAlphabet *alphabet, const Path *from, Label label, guint32 prefix,
                      float weight)
{
    Path path = *from;
    path.hash = (from->hash ^ (2 * label.class + !prefix + 1)) * 0x9e3779b97f4a7c15ULL;
    path.hash ^= path.hash >> 29;
    path.ending_in_blank = 0;
    path.ending_in_label = weight;
    path.last = label;
    path.index = 0;
    path.prefix = prefix;
    if (!prefix)
        add_character(alphabet, &path, label.character);
    add_path(beam, &path);
}

static void extend(Beam *beam, const Path *from, const Choices *choices, guint32 step, guint blank,
                   const DsAlphabet *alphabet)
{
    gboolean charged = from->state == IN_UNLISTED_WORD && alphabet->edges.size && step < from->last.step + LETTER_STEPS;
    Path same = *from;
    same.ending_in_blank = same.ending_in_label = 0;
    for (guint i = 0; i < choices->count; i++) {
        guint32 class = choices->classes[i];
        float probability = choices->probabilities[i] * (charged ? UNLISTED_STEP_ODDS : 1),
              weight = weight_of(from) * probability;
        if (class == blank) {
            same.ending_in_blank = weight;
            continue;
        }
        /* A class that is held is one label; it takes a blank between to make two. */
        if (class == from->last.class) {
            same.ending_in_label = from->ending_in_label * probability;
            weight = from->ending_in_blank * probability;
        }
        const DsSpelling *spelling = weight > 0 ? ds_alphabet_spell(alphabet, from->prefix, class) : NULL;
        if (spelling && spelling->character != DS_NO_CHARACTER)
            add_label(beam, alphabet, from, (Label){from->index, class, spelling->character, step}, 0, weight);
        if (spelling && spelling->prefix)
            add_label(beam, alphabet, from, (Label){from->index, class, DS_NO_CHARACTER, step}, spelling->prefix,
                      weight);
    }
    if (weight_of(&same) > 0)
        add_path(beam, &same);
}

static int compare_paths(const void *a, const void *b)
{
    return (weight_of(a) < weight_of(b)) - (weight_of(a) > weight_of(b));
}

/* Keeps the best paths, scaled so that the first has weight 1, and stores their new labels. */
static void prune(Beam *grown, Beam *beam, GArray *labels)
{
    qsort(grown->paths, grown->count, sizeof(Path), compare_paths);
    float best = weight_of(grown->paths);
    for (beam->count = 0; beam->count < MIN(grown->count, BEAM_WIDTH); beam->count++) {
        Path path = grown->paths[beam->count];
        path.ending_in_blank /= best;
        path.ending_in_label /= best;
        if (weight_of(&path) < BEAM_RANGE)
            break;
        if (!path.index && path.hash) {
            path.index = labels->len;
            g_array_append_val(labels, path.last);
        }
        beam->paths[beam->count] = path;
    }
}

/* A label's peak may be spread over neighbouring steps. */
static float probability_near(const Choices *choices, gsize steps, const Label *label)
{
    float total = 0;
    for (gsize step = MAX(label->step, 1) - 1; step < MIN(label->step + 2, steps); step++)
        for (guint i = 0; i < choices[step].count; i++)
            total += choices[step].classes[i] == label->class ? choices[step].probabilities[i] : 0;
    return MIN(total, 1);
}

/* The words of a path, which is followed from its end. */
static DsWords *trace_words(const Path *path, const GArray *labels, const Choices *choices, gsize steps,
                            const DsAlphabet *alphabet)
{
    DsWords *words = ds_words_new();
    g_autoptr(GString) text = g_string_new(NULL);
    gboolean unlisted = path->state == IN_UNLISTED_WORD || is_unfinished(path);
    DsWord word = {0};
    float weakest = 1;
    for (guint32 index = path->index;;) {
        const Label *label = &g_array_index(labels, Label, index);
        const DsCharacter *character =
            label->character == DS_NO_CHARACTER ? NULL : ds_alphabet_character(alphabet, label->character);

        /* An ideograph is a word by itself. */
        gboolean alone = character && text->len && g_unichar_iswide(g_utf8_get_char(character->text)) &&
                         character->kind == DS_KIND_OTHER;
        if (label->character == DS_SPACE || alone) {
            float slope = CONFIDENCE_SLOPE * (unlisted && alphabet->edges.size ? UNLISTED_SLOPE : 1);
            word.confidence = MAX(100 + slope * (logf(weakest) - BASE_DOUBT), 0);
            word.listed = !unlisted;
            if (text->len) {
                word.text = g_strdup(text->str);
                g_array_prepend_val(words, word);
            }
            g_string_truncate(text, 0);
            unlisted = label->unlisted;
            weakest = 1;
        }
        if (!index)
            return words;
        if (label->character != DS_SPACE) {
            word.start = (label->step - PEAK_SPREAD) / steps;
            word.end = text->len ? word.end : (label->step + PEAK_SPREAD) / steps;
            weakest = MIN(weakest, probability_near(choices, steps, label));
            g_string_prepend(text, character ? character->text : "");
        }
        index = label->previous;
    }
}

static float final_weight(const Path *path)
{
    return weight_of(path) * (path->prefix || is_unfinished(path) ? unlisted_odds(path, path->last.step) : 1);
}

DsWords *ds_beam_search(const DsScores *scores, guint blank, const DsAlphabet *alphabet)
{
    g_autofree Choices *choices = g_new(Choices, scores->steps);
    g_autoptr(GArray) labels = g_array_new(FALSE, FALSE, sizeof(Label));
    Label start = {.class = blank, .character = DS_SPACE};
    g_array_append_val(labels, start);

    Beam beam, grown;
    beam.count = 1;
    beam.paths[0] = (Path){.ending_in_blank = 1, .last = start};
    for (gsize step = 0; step < scores->steps; step++) {
        find_choices(scores->logits + step * scores->stride, scores->classes, &choices[step]);
        grown.count = 0;
        for (guint i = 0; i < beam.count; i++)
            extend(&grown, &beam.paths[i], &choices[step], step, blank, alphabet);

        /* If every choice misspells a character, the step is passed over, and the character given up. */
        if (grown.count)
            prune(&grown, &beam, labels);
        else
            for (guint i = 0; i < beam.count; i++)
                beam.paths[i].prefix = 0;
    }

    const Path *best = beam.paths;
    for (guint i = 1; i < beam.count; i++)
        best = final_weight(&beam.paths[i]) > final_weight(best) ? &beam.paths[i] : best;
    return trace_words(best, labels, choices, scores->steps, alphabet);
}
