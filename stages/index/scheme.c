#include "stages/index/scheme.h"

#include "engine/error.h"
#include "engine/files.h"
#include "store/index/query.h"

#define SCHEMES_TABLE "schemes"

enum {
    MOST_SAMPLES = 200,
    QUICK_SAMPLE_SIZE = 64 << 20,
};

void ds_scheme_clear(DsScheme *scheme)
{
    g_free(scheme->algorithm);
    g_free(scheme->project);
    *scheme = (DsScheme){0};
}

typedef struct {
    const DsSettings *settings;
    DsScheme *scheme;
    guint seen;
    gboolean tried;
    gboolean foreign; /* written by Datashare, whose default differs from ours */
} Search;

static gboolean try_sample(DsDocument *root, gpointer data)
{
    Search *search = data;
    DsScheme *scheme = search->scheme;
    scheme->inherited = TRUE;
    search->foreign |= !root->version;
    if (!scheme->algorithm)
        scheme->algorithm = g_strdup(ds_algorithm_of_id(root->id));
    DsFingerprint file;
    g_auto(DsFd) fd = scheme->algorithm ? ds_source_open(root->path, &file) : -1;
    if (fd >= 0 && file.size == root->length && (file.size <= QUICK_SAMPLE_SIZE || !search->tried)) {
        search->tried = TRUE;
        const char *candidates[] = {search->settings->digest_project, "", search->settings->project};
        for (gsize i = 0; i < G_N_ELEMENTS(candidates) && !scheme->project; i++) {
            g_autoptr(DsDigester) digester = candidates[i] ? ds_digester_new(scheme->algorithm, candidates[i]) : NULL;
            g_autofree char *digest = digester ? ds_source_digest(digester, fd, NULL, NULL) : NULL;
            if (g_strcmp0(digest, root->id) == 0)
                scheme->project = g_strdup(candidates[i]);
        }
    }
    return !scheme->project && ++search->seen < MOST_SAMPLES;
}

static gboolean discover(const DsProject *project, DsScheme *scheme, GError **error)
{
    const DsSettings *settings = project->settings;
    Search search = {settings, scheme};
    g_autoptr(DsQuery) roots = ds_query_range(DS_FIELD_LEVEL, 0, 0);
    if (!project->index->scroll(project->index, &(DsScroll){roots}, try_sample, &search, error))
        return FALSE;
    if (!scheme->project && !settings->digest_project && (search.tried || search.foreign))
        return ds_fail(error, DS_ERROR_FAILED,
                       "the index has documents whose ids cannot be made again from their files; give the "
                       "--digestProjectName that they were indexed with, or --noDigestProject");
    if (!scheme->algorithm)
        scheme->algorithm = g_strdup(settings->digest_algorithm ? settings->digest_algorithm : "SHA384");
    if (!scheme->project)
        scheme->project = g_strdup(settings->digest_project ? settings->digest_project : "");
    return TRUE;
}

static gboolean check_settings(const DsSettings *settings, const DsScheme *scheme, GError **error)
{
    if (settings->digest_algorithm && !g_str_equal(settings->digest_algorithm, scheme->algorithm))
        return ds_fail(error, DS_ERROR_FAILED, "the ids of project %s are made with --digestAlgorithm %s, not %s",
                       settings->project, scheme->algorithm, settings->digest_algorithm);
    if (settings->digest_project && !g_str_equal(settings->digest_project, scheme->project))
        return ds_fail(error, DS_ERROR_FAILED, "the ids of project %s are made with %s%s; leave the option out",
                       settings->project, *scheme->project ? "--digestProjectName " : "no --digestProjectName",
                       scheme->project);
    return TRUE;
}

static GBytes *pack(const DsScheme *scheme)
{
    DsRecord record;
    ds_record_start(&record);
    ds_record_string(&record, "digestAlgorithm", scheme->algorithm);
    ds_record_string(&record, "digestProjectName", scheme->project);
    ds_record_int(&record, "inherited", scheme->inherited);
    return ds_record_finish(&record);
}

/* Sets `*recorded` if another process was quicker. */
static gboolean record_new(const DsProject *project, const DsLedger *ledger, DsScheme *scheme, GBytes **recorded,
                           GError **error)
{
    if (!discover(project, scheme, error) || !check_settings(project->settings, scheme, error))
        return FALSE;
    g_autoptr(GBytes) value = pack(scheme);
    DsReservation row = {ledger->tag, value};
    gboolean reserved = ledger->jobs->reserve(ledger->jobs, SCHEMES_TABLE, &row, 1, error);
    *recorded = row.holder;
    return reserved;
}

gboolean ds_scheme_settle(const DsProject *project, const DsLedger *ledger, DsScheme *scheme, GError **error)
{
    g_autoptr(GBytes) recorded = NULL;
    if (!ds_jobs_get_one(ledger->jobs, SCHEMES_TABLE, ledger->tag, &recorded, error) ||
        (!recorded && !record_new(project, ledger, scheme, &recorded, error)))
        return FALSE;
    if (!recorded)
        return TRUE;
    g_auto(DsUnpacked) unpacked = {0};
    const msgpack_object *record = ds_unpack_bytes(&unpacked, recorded);
    ds_scheme_clear(scheme);
    *scheme = (DsScheme){ds_field_string(record, "digestAlgorithm"), ds_field_string(record, "digestProjectName"),
                         ds_field_int(record, "inherited") != 0};
    if (!scheme->algorithm || !scheme->project)
        return ds_fail(error, DS_ERROR_FAILED, "the job store's table \"" SCHEMES_TABLE "\" is damaged");
    return check_settings(project->settings, scheme, error);
}

gboolean ds_scheme_is_datashares(const DsScheme *scheme, const char *project)
{
    return !g_str_equal(scheme->algorithm, "MD5") && (!*scheme->project || g_str_equal(scheme->project, project));
}
