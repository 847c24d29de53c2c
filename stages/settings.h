/* What the command line decided. Strings are borrowed, and NULL when not given. Each field is the option of the same
 * name; cli/ holds the defaults. */
#pragma once

#include "stages/extract/format.h"
#include "store/jobs/open.h"

/* In the order that they run. */
typedef enum {
    DS_STAGE_SCAN,
    DS_STAGE_SCANIDX,
    DS_STAGE_DEDUPLICATE,
    DS_STAGE_INDEX,
    DS_STAGE_ENQUEUEIDX,
    DS_STAGE_CATEGORIZE,
    DS_STAGE_NLP,
    DS_STAGE_CREATENLPBATCHESFROMIDX,
    DS_STAGE_BATCHNLP,
    DS_STAGE_ARTIFACT,
    DS_STAGE_COUNT,
} DsStageId;

typedef enum {
    DS_ARTIFACT_RAW = 1 << 0,
    DS_ARTIFACT_STRUCTURE = 1 << 1,
    DS_ARTIFACT_PAGE = 1 << 2,
} DsArtifactTypes;

typedef enum {
    DS_LINKS_INSIDE, /* those directly in a data folder, and those that stay inside what is scanned */
    DS_LINKS_ALL,
    DS_LINKS_NONE,
} DsLinkRule;

typedef struct {
    /* The project and its backends. */
    const char *state_dir; /* never NULL */
    const char *project;   /* never NULL */
    gboolean project_named;
    DsJobsKind queue_type;
    const char *queue_name; /* never NULL */
    gint64 queue_capacity;
    const char *report_name;
    const char *redis_address;
    const char *redis_ca_file;
    const char *redis_cert_file;
    const char *elasticsearch_address;
    const char *elasticsearch_api_key;
    const char *elasticsearch_ca_file;
    const char *data_source_url;
    const char *create_index;
    gint64 shards;
    const atomic_bool *interrupted; /* no option: set by Ctrl-C, in a command that catches it */

    /* The run. */
    guint stages;                  /* a bit for each DsStageId */
    const char *const *data_paths; /* absolute folders or files, up to a NULL */
    DsLinkRule links;
    const char *const *include; /* glob patterns, up to a NULL; may be NULL */
    const char *const *exclude;
    gint64 parallelism; /* at least 1 */
    gint64 index_timeout_minutes;

    /* Reading. */
    const char *digest_algorithm; /* "MD5", "SHA1", "SHA256", "SHA384" or "SHA512"; NULL: the index's, else SHA384 */
    const char *digest_project;   /* "" for none; NULL: the index's, else none */
    const char *language;         /* Datashare's name, "FRENCH"; NULL to detect */
    const char *password_file;
    gboolean ocr;
    const char *ocr_language;
    DsOcrStrategy ocr_strategy;
    gint64 ocr_timeout_ms;
    gint64 parse_timeout_ms; /* 0 for none, as for the limits below */
    gint64 item_timeout_ms;
    gint64 worker_memory;
    gint64 max_embed_depth;
    gint64 max_content_length; /* -1 for none */
    gint64 max_expansion;      /* how many times its stored size an item may decode to */
    gint64 max_entries;        /* in one container */
    gint64 max_image_pixels;
    gint64 spool_size; /* 0 for a share of the free disk */

    /* The stages that read the index. */
    const char *search_query;
    gint64 scroll_ms;
    gint64 scroll_size;
    gint64 scroll_slices;
    const char *nlp_pipeline; /* never NULL */
    const char *nlp_dir;
    gint64 batch_size;
    gint64 max_text_length;
    const char *artifact_dir;
    DsArtifactTypes artifacts; /* 0 when not given */
    gboolean artifacts_force;
} DsSettings;
