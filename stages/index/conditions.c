#include "stages/index/conditions.h"

#include <string.h>

#include "stages/extract/filter.h"
#include "stages/extract/ocr/models.h"
#include "stages/sources.h"

#define OCR_CAUSES (DS_TEXT_CAUSES & ~DS_CAUSE_BIT(DS_CAUSE_CONTENT_LENGTH))
#define LANGUAGE_CAUSES (DS_CAUSE_BIT(DS_CAUSE_OCR_LANGUAGE) | DS_CAUSE_BIT(DS_CAUSE_OCR_CONFIDENCE))

/* What a newer reader may mend. */
#define READER_CAUSES                                                                                     \
    (DS_CAUSE_BIT(DS_CAUSE_UNSUPPORTED) | DS_CAUSE_BIT(DS_CAUSE_DAMAGED) | DS_CAUSE_BIT(DS_CAUSE_CRASH) | \
     DS_CAUSE_BIT(DS_CAUSE_MEMORY) | DS_CAUSE_BIT(DS_CAUSE_ITEM_TIMEOUT))

/* What no setting shows to have changed, and so is tried once a run. */
#define RECURRING_CAUSES                                                                                         \
    (DS_CAUSE_BIT(DS_CAUSE_VANISHED) | DS_CAUSE_BIT(DS_CAUSE_UNREADABLE) | DS_CAUSE_BIT(DS_CAUSE_MISSING_TOOL) | \
     DS_CAUSE_BIT(DS_CAUSE_MISSING_PART) | DS_CAUSE_BIT(DS_CAUSE_REFUSED) | DS_CAUSE_BIT(DS_CAUSE_OCR_TIMEOUT) | \
     DS_CAUSE_BIT(DS_CAUSE_OCR_OWED))

#define LIMIT(cause, option, member, unit, divisor)                       \
    {                                                                     \
        cause, option, G_STRUCT_OFFSET(DsSettings, member), unit, divisor \
    }

static const struct {
    DsCause cause;
    const char *option;
    glong offset;
    const char *unit; /* for the remedy */
    gint64 divisor;
} limits[] = {
    LIMIT(DS_CAUSE_MEMORY, "workerMemory", worker_memory, "M", 1 << 20),
    LIMIT(DS_CAUSE_ITEM_TIMEOUT, "itemTimeout", item_timeout_ms, "s", 1000),
    LIMIT(DS_CAUSE_PARSE_TIMEOUT, "parseTimeout", parse_timeout_ms, "s", 1000),
    LIMIT(DS_CAUSE_EXPANSION, "maxExpansion", max_expansion, "", 1),
    LIMIT(DS_CAUSE_DEPTH, "maxEmbedDepth", max_embed_depth, "", 1),
    LIMIT(DS_CAUSE_ENTRY_COUNT, "maxEntries", max_entries, "", 1),
    LIMIT(DS_CAUSE_CONTENT_LENGTH, "maxContentLength", max_content_length, "", 1),
    LIMIT(DS_CAUSE_IMAGE_SIZE, "maxImagePixels", max_image_pixels, "", 1),
    LIMIT(DS_CAUSE_OCR_TIMEOUT, "ocrTimeout", ocr_timeout_ms, "s", 1000),
};

struct DsConditions {
    const DsSettings *settings;
    const DsWalkSetup *setup;
    gint64 passwords;
    gint64 filter;
    GStrv ocr_languages;
    char *ocr_tag;
};

static gint64 hash_patterns(const DsWalkSetup *setup)
{
    g_autofree char *include = setup->include ? g_strjoinv("\n", setup->include) : NULL;
    g_autofree char *exclude = setup->exclude ? g_strjoinv("\n", setup->exclude) : NULL;
    return (gint64)((guint64)(include ? g_str_hash(include) : 0) << 32 | (exclude ? g_str_hash(exclude) : 0));
}

DsConditions *ds_conditions_new(const DsSettings *settings, const DsWalkSite *site)
{
    DsConditions *conditions = g_new(DsConditions, 1);
    *conditions = (DsConditions){settings, &site->setup, site->passwords_stamp, hash_patterns(&site->setup)};
    const char *chosen = settings->ocr_language;
    conditions->ocr_languages = chosen ? g_strsplit(chosen, "+", 0) : ds_ocr_installed_languages();
    g_autofree char *languages = g_strjoinv(chosen ? "+" : " or ", conditions->ocr_languages);
    g_autofree char *all = g_strdup_printf("%d %d %s %" G_GINT64_FORMAT, DS_READERS_VERSION, chosen != NULL, languages,
                                           settings->max_image_pixels);
    conditions->ocr_tag = g_compute_checksum_for_string(G_CHECKSUM_SHA256, all, -1);
    conditions->ocr_tag[8] = '\0';
    return conditions;
}

void ds_conditions_free(DsConditions *conditions)
{
    g_strfreev(conditions->ocr_languages);
    g_free(conditions->ocr_tag);
    g_free(conditions);
}

const char *ds_conditions_ocr_tag(const DsConditions *conditions)
{
    return conditions->ocr_tag;
}

static gint64 limit_now(const DsConditions *conditions, gsize i)
{
    return G_STRUCT_MEMBER(gint64, conditions->settings, limits[i].offset);
}

void ds_conditions_pack(const DsConditions *conditions, guint32 causes, GByteArray *out)
{
    DsRecord record;
    ds_record_begin(&record, out);
    for (gsize i = 0; i < G_N_ELEMENTS(limits); i++)
        if (causes & DS_CAUSE_BIT(limits[i].cause))
            ds_record_int(&record, limits[i].option, limit_now(conditions, i));
    if (causes & READER_CAUSES)
        ds_record_int(&record, "readers", DS_READERS_VERSION);
    if (causes & DS_CAUSE_BIT(DS_CAUSE_LOCKED))
        ds_record_int(&record, "passwordFile", conditions->passwords);
    if (causes & DS_CAUSE_BIT(DS_CAUSE_EXCLUDED))
        ds_record_int(&record, "filter", conditions->filter);
    if (causes & LANGUAGE_CAUSES) {
        ds_record_strings(&record, "ocrLanguages", (const char *const *)conditions->ocr_languages);
        ds_record_int(&record, "ocrLanguageGiven", conditions->settings->ocr_language != NULL);
    }
    ds_record_end(&record);
}

static gboolean has_new_language(const DsConditions *conditions, const msgpack_object *earlier)
{
    /* An installed language that was not chosen then is new when it is named now. */
    if (conditions->settings->ocr_language && !ds_field_int(earlier, "ocrLanguageGiven"))
        return TRUE;
    g_auto(GStrv) known = ds_field_strings(earlier, "ocrLanguages");
    for (char **language = conditions->ocr_languages; *language; language++)
        if (!known || !g_strv_contains((const char *const *)known, *language))
            return TRUE;
    return FALSE;
}

static gboolean is_raised(DsCause cause, gint64 now, gint64 earlier)
{
    gint64 none = cause == DS_CAUSE_CONTENT_LENGTH ? -1 : 0;
    return earlier > none && (now <= none || now > earlier);
}

static gboolean is_in_data_paths(const DsSettings *settings, const char *path)
{
    for (const char *const *given = settings->data_paths; given && *given; given++)
        if (ds_path_is_within(path, *given))
            return TRUE;
    return FALSE;
}

guint32 ds_conditions_due(const DsConditions *conditions, const DsGap *gap, const char *path,
                          const msgpack_object *earlier)
{
    guint32 causes = gap->trouble.causes;
    guint32 due = causes & DS_CAUSE_BIT(DS_CAUSE_REDO) ? causes : RECURRING_CAUSES;
    for (gsize i = 0; i < G_N_ELEMENTS(limits); i++)
        if (is_raised(limits[i].cause, limit_now(conditions, i), ds_field_int(earlier, limits[i].option)))
            due |= DS_CAUSE_BIT(limits[i].cause);
    if (DS_READERS_VERSION > ds_field_int(earlier, "readers"))
        due |= READER_CAUSES;
    if (conditions->passwords && conditions->passwords != ds_field_int(earlier, "passwordFile"))
        due |= DS_CAUSE_BIT(DS_CAUSE_LOCKED);
    /* A run's patterns are about the folders that it was given. */
    if (conditions->filter != ds_field_int(earlier, "filter") && is_in_data_paths(conditions->settings, path))
        due |= DS_CAUSE_BIT(DS_CAUSE_EXCLUDED);
    if (causes & LANGUAGE_CAUSES && has_new_language(conditions, earlier))
        due |= LANGUAGE_CAUSES;
    /* Without OCR, a text that has been through it would come out shorter. */
    if (!conditions->settings->ocr)
        due &= gap->recognised ? 0 : ~OCR_CAUSES;
    return due & causes;
}

gboolean ds_conditions_admit_copy(const DsConditions *conditions, const DsGap *gap, const char *copy,
                                  const msgpack_object *earlier)
{
    if (conditions->filter != ds_field_int(earlier, "filter") && !is_in_data_paths(conditions->settings, copy))
        return FALSE;
    const DsWalkSetup *setup = conditions->setup;
    DsFilterVerdict then =
        g_str_has_prefix(gap->trouble.reason, DS_EXCLUSION) ? DS_FILTER_EXCLUDED : DS_FILTER_NOT_INCLUDED;
    return ds_filter_judge(setup->include, setup->exclude, copy, gap->location).verdict > then;
}

char *ds_conditions_remedy(DsCause cause, const msgpack_object *earlier)
{
    for (gsize i = 0; i < G_N_ELEMENTS(limits); i++) {
        if (limits[i].cause == cause) {
            gint64 raised = (ds_field_int(earlier, limits[i].option) / limits[i].divisor + !!*limits[i].unit) * 4;
            return g_strdup_printf("--%s %" G_GINT64_FORMAT "%s", limits[i].option, MAX(raised, 1), limits[i].unit);
        }
    }
    if (cause == DS_CAUSE_LOCKED)
        return g_strdup("--passwordFile FILE");
    if (cause == DS_CAUSE_LINK)
        return g_strdup("--followSymlinks true");
    if (DS_CAUSE_BIT(cause) & LANGUAGE_CAUSES)
        return g_strdup("--ocrLanguage LANGUAGES");
    guint32 by_rerun = RECURRING_CAUSES | DS_CAUSE_BIT(DS_CAUSE_EXCLUDED) | DS_CAUSE_BIT(DS_CAUSE_REDO);
    return DS_CAUSE_BIT(cause) & by_rerun ? g_strdup("") : NULL;
}
