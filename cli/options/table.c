#include "cli/options/table.h"

#include <string.h>

#include "cli/command.h"
#include "cli/options/values.h"

#define OWN(type, member) DS_OPTIONS_OWN, &ds_value_##type, offsetof(DsArguments, member)
#define STAGES(type, member) DS_OPTIONS_STAGES, &ds_value_##type, offsetof(DsArguments, member)
#define READING(type, member) DS_OPTIONS_READING, &ds_value_##type, offsetof(DsArguments, member)
#define PROJECT(type, member) DS_OPTIONS_PROJECT, &ds_value_##type, offsetof(DsArguments, member)
#define GENERAL(type, member) DS_OPTIONS_GENERAL, &ds_value_##type, offsetof(DsArguments, member)
#define IGNORED DS_OPTIONS_IGNORED, &ds_value_unused

#define MAX_THREADS 1024

const DsOption ds_options[] = {
    {"json", OWN(flag, json), "Print JSON"},
    {"csv", OWN(flag, csv), "Print CSV"},
    {"count", OWN(flag, count), "Print only how many there are"},
    {"limit", OWN(integer, limit), "Print at most this many; 0 for all", .maximum = G_MAXINT32},
    {"offset", OWN(integer, offset), "Skip this many first", .maximum = G_MAXINT32},
    {"sort", OWN(text, sort), "Sort by date, size, path or title; -date for the latest first", "FIELD"},
    {"column", OWN(text, column), "Read the names from the column with this heading or number", "COLUMN"},
    {"all", OWN(flag, all), "List every item on its own, identical copies too"},
    {"query", OWN(text, query), "Only the documents that match this query", "QUERY", .letter = 'q'},
    {"output", OWN(text, output), "Write here instead of to standard output", "FILE", .letter = 'o'},
    {"category", OWN(choice, category), "Only entities of this category",
     "PERSON|ORGANIZATION|LOCATION|EMAIL|DATE|MONEY|NUMBER"},
    {"cause", OWN(text, cause), "Only gaps with this cause, as `ds report` names it", "CAUSE"},
    {"type", OWN(text, type), "Only items of this content type", "TYPE"},
    {"path", OWN(path, path), "Only items in this file or folder"},
    {"id", OWN(text, id), "Only this document", "ID"},
    {"dryRun", OWN(flag, dry_run), "Say what would be done, and change nothing", .letter = 'n', .alias = "--dry-run"},
    {"port", OWN(integer, port), "The port on 127.0.0.1; 0 for any free one", .maximum = G_MAXUINT16},
    {"untilIdle", OWN(flag, until_idle), "End when no task is left, instead of waiting for more"},
    {"taskWorkers", OWN(integer, task_workers), "How many tasks to run at once", .fallback = "1", .minimum = 1,
     .maximum = MAX_THREADS},

    {"name", OWN(text, project.name), "The project, if it is not given as an operand", "NAME"},
    {"label", OWN(text, project.label), "The name to display (default: the project's name)"},
    {"description", OWN(text, project.description), "What the project holds"},
    {"source-path", OWN(path, project.source_path), "Where its files are (default: --dataDir)", "DIR"},
    {"allow-from-mask", OWN(text, project.allow_from_mask), "The addresses that Datashare lets download", "MASK",
     "*.*.*.*"},
    {"source-url", OWN(text, project.source_url), "Where the documents came from", "URL"},
    {"logo-url", OWN(text, project.logo_url), "The project's logo", "URL"},
    {"maintainer-name", OWN(text, project.maintainer_name), "Who maintains the project"},
    {"publisher-name", OWN(text, project.publisher_name), "Who published the documents"},
    {"creation-date", OWN(text, project.creation_date), "Such as 2026-01-31T09:05:00Z (default: now)", "INSTANT"},
    {"update-date", OWN(text, project.update_date), "Such as 2026-01-31T09:05:00Z (default: now)", "INSTANT"},
    {"creator", OWN(text, project.creator), "The Datashare user who becomes the project's admin", "USER"},
    {"no-index", OWN(flag, project.no_index), "Do not create the index"},
    {"if-not-exists", OWN(flag, project.if_not_exists), "Succeed if the project exists already"},
    {"keep-index", OWN(flag, project.keep_index), "Leave the documents in the index"},
    {"if-exists", OWN(flag, project.if_exists), "Succeed if there is no such project"},
    {"no-input", OWN(flag, project.no_input), "Ask nothing; implies --yes"},
    {"yes", OWN(flag, yes), "Do not ask for confirmation", .letter = 'y'},

    {"stages", STAGES(stages, settings.stages),
     "Any of SCAN, SCANIDX, DEDUPLICATE, INDEX, ENQUEUEIDX, CATEGORIZE, NLP, CREATENLPBATCHESFROMIDX, BATCHNLP and "
     "ARTIFACT, with commas between"},
    {"createIndex", STAGES(project, settings.create_index), "Create this index first"},
    {"queueCapacity", STAGES(integer, settings.queue_capacity), "The most paths that a MEMORY queue holds",
     .fallback = "1000000", .minimum = 1},
    {"indexTimeout", STAGES(integer, settings.index_timeout_minutes), "Minutes between lines that say INDEX is waiting",
     .fallback = "30", .minimum = 1, .maximum = G_MAXINT32},
    {"searchQuery", STAGES(text, settings.search_query),
     "The documents to queue from the index: search syntax, or one Elasticsearch clause in JSON", "QUERY"},
    {"scrollSlices", STAGES(integer, settings.scroll_slices), "How many parts of the index SCANIDX reads at once",
     .fallback = "1", .minimum = 1, .maximum = MAX_THREADS},
    {"nlpPipeline", STAGES(choice, settings.nlp_pipeline), "What finds the named entities",
     "CORENLP|OPENNLP|SPACY|EMAIL", "CORENLP", .alias = "-nlpp"},
    {"nlpDir", STAGES(path, settings.nlp_dir), "Where `ds nlp fetch` puts pipelines (default: ~/.cache/docsieve/nlp)",
     "DIR", .variable = "DS_NLP_DIR"},
    {"batchSize", STAGES(integer, settings.batch_size), "Documents in each NLP task", .fallback = "1024", .minimum = 1,
     .maximum = 1000000},
    {"maxTextLength", STAGES(integer, settings.max_text_length),
     "Characters that an NLP task gives its pipeline in one piece", .fallback = "1024", .minimum = 1},
    {"artifactDir", STAGES(path, settings.artifact_dir), "Where artifacts are cached", "DIR",
     .alias = "--artifactsDir"},
    {"artifacts", STAGES(artifacts, settings.artifacts), "Which artifacts to write: raw, structure, page; all if bare"},
    {"artifactsForce", STAGES(boolean, settings.artifacts_force), "Write artifacts again even if they are current",
     .fallback = "false"},

    {"include", READING(list, settings.include), "Read only files that match, inside containers too; may be repeated"},
    {"exclude", READING(list, settings.exclude), "Skip files that match, inside containers too; may be repeated"},
    {"followSymlinks", READING(links, settings.links),
     "Follow every link, or none (default: those directly in the folder, and those that stay inside it)"},
    {"passwordFile", READING(path, settings.password_file), "Passwords to try on locked files, one a line"},
    {"parallelism", READING(integer, settings.parallelism), "How many workers to run (default: one a core)",
     .minimum = 1, .maximum = MAX_THREADS},
    {"ocr", READING(boolean, settings.ocr), "Recognise text in pictures and scans", .fallback = "true", .letter = 'o'},
    {"ocrLanguage", READING(text, settings.ocr_language), "Tesseract's languages, such as eng+fra", "LIST"},
    {"ocrStrategy", READING(enum, settings.ocr_strategy), "Which PDF pages to recognise",
     "AUTO|NO_OCR|OCR_AND_TEXT_EXTRACTION|OCR_ONLY", "AUTO"},
    {"ocrTimeout", READING(duration, settings.ocr_timeout_ms), "The time limit of one OCR job", .fallback = "12h"},
    {"language", READING(language, settings.language),
     "The documents' language, as FRENCH, fr or fra (default: detect)", .letter = 'l'},
    {"parseTimeout", READING(duration, settings.parse_timeout_ms),
     "The time limit of a file with all that it holds; 0 for none", .fallback = "24h"},
    {"itemTimeout", READING(duration, settings.item_timeout_ms), "The time limit of one item; 0 for none",
     .fallback = "10m"},
    {"workerMemory", READING(size, settings.worker_memory), "The memory limit of one worker; 0 for none",
     .fallback = "2G"},
    {"maxEmbedDepth", READING(integer, settings.max_embed_depth), "How deep to open containers; 0 for no limit",
     .fallback = "20", .minimum = G_MININT32, .maximum = G_MAXINT32},
    {"maxContentLength", READING(size, settings.max_content_length),
     "The most characters kept of one document; -1 for no limit", .fallback = "20000000", .minimum = -1},
    {"maxExpansion", READING(integer, settings.max_expansion),
     "How many times its stored size an item may unpack to; 0 for no limit", .fallback = "1000"},
    {"maxEntries", READING(integer, settings.max_entries), "The most items read from one container; 0 for no limit",
     .fallback = "50000000"},
    {"maxImagePixels", READING(integer, settings.max_image_pixels), "The largest picture to decode; 0 for no limit",
     .fallback = "250000000"},
    {"spoolSize", READING(size, settings.spool_size), "Disk space for unpacked items; 0 for a share of what is free",
     .fallback = "0"},

    {"defaultProject", PROJECT(project, settings.project), "The project, which is also the name of its index",
     .fallback = "local-datashare", .letter = 'P', .alias = "-p"},
    {"stateDir", PROJECT(path, settings.state_dir), "Where projects are kept (default: ~/.local/share/docsieve)", "DIR",
     .variable = "DS_STATE_DIR"},
    {"dataDir", PROJECT(path, data_dir), "The folder of documents", "DIR", "~/Datashare", 'd',
     .variable = "DATASHARE_DATA_DIR"},
    {"digestAlgorithm", PROJECT(choice, settings.digest_algorithm),
     "The hash that ids are made with (default: the index's, else SHA384)", "MD5|SHA1|SHA256|SHA384|SHA512"},
    {"digestProjectName", PROJECT(text, settings.digest_project),
     "A name that is hashed into ids (default: the index's, else none)", "NAME"},
    {"noDigestProject", PROJECT(flag, no_digest_project), "Hash no name into ids"},
    {"elasticsearchAddress", PROJECT(text, settings.elasticsearch_address),
     "Use Elasticsearch or OpenSearch at http[s]://[USER:PASSWORD@]HOST:PORT instead of the embedded index", "URL",
     .variable = "DS_ELASTICSEARCH_ADDRESS"},
    {"elasticsearchApiKey", PROJECT(text, settings.elasticsearch_api_key), "The server's API key, encoded", "KEY",
     .variable = "DS_ELASTICSEARCH_API_KEY"},
    {"elasticsearchCaFile", PROJECT(path, settings.elasticsearch_ca_file),
     "The certificates that the server's is checked against", .variable = "DS_ELASTICSEARCH_CA_FILE"},
    {"shards", PROJECT(integer, settings.shards), "The number of shards of a new index", .minimum = 1,
     .maximum = MAX_THREADS},
    {"scroll", PROJECT(duration, settings.scroll_ms), "How long Elasticsearch keeps a scroll open",
     .fallback = "60000ms", .minimum = 1},
    {"scrollSize", PROJECT(integer, settings.scroll_size), "Documents in each page of a scroll", .fallback = "1000",
     .minimum = 1, .maximum = G_MAXINT32},
    {"queueType", PROJECT(queue_type, settings.queue_type), "Where jobs and the report are kept", .fallback = "LMDB",
     .variable = "DATASHARE_QUEUE_TYPE"},
    {"busType", PROJECT(choice, bus_type), "With REDIS, NLP tasks are kept at --redisAddress",
     "MEMORY|REDIS|AMQP|TEMPORAL", .alias = "--batchQueueType", .variable = "DATASHARE_BUSTYPE"},
    {"redisAddress", PROJECT(text, settings.redis_address), "redis[s]://[USER:PASSWORD@]HOST:PORT[/DATABASE]", "URL",
     .variable = "DS_REDIS_ADDRESS"},
    {"redisCaFile", PROJECT(path, settings.redis_ca_file),
     "The certificates that a rediss:// server's is checked against", .variable = "DS_REDIS_CA_FILE"},
    {"redisCertFile", PROJECT(path, settings.redis_cert_file),
     "A certificate with its key, for a rediss:// server that asks for one", .variable = "DS_REDIS_CERT_FILE"},
    {"queueName", PROJECT(text, settings.queue_name), "What the names of the queues start with", "NAME",
     "extract:queue"},
    {"reportName", PROJECT(text, settings.report_name), "The report map (default: extract:report:PROJECT)", "NAME"},
    {"dataSourceUrl", PROJECT(text, settings.data_source_url),
     "Datashare's database, jdbc:sqlite:file:PATH, whose project table is kept in step", "URL",
     .variable = "DATASHARE_DATA_SOURCE_URL"},
    {"defaultUserName", PROJECT(text, project.default_user),
     "The Datashare user that `project create` takes for --creator", "USER", .letter = 'u',
     .variable = "DATASHARE_DEFAULT_USER"},

    {"settings", GENERAL(path, settings_file), "Read options from a file of NAME=VALUE lines", .letter = 's',
     .variable = "DATASHARE_SETTINGS"},
    {"logLevel", GENERAL(enum, log_level), "The least important messages to print", "OFF|ERROR|WARN|INFO|DEBUG|TRACE",
     "INFO"},
    {"no-color", GENERAL(flag, no_color), "Print no colours, as with NO_COLOR in the environment"},
    {"generate", GENERAL(choice, generate), "Print the manual page, or completions for a shell", "man|bash|zsh"},
    {"help", GENERAL(flag, help), "Show this help", .letter = 'h'},
    {"version", GENERAL(flag, version), "Show the version", .letter = 'V'},

    {"mode", IGNORED, .letter = 'm', .variable = "DATASHARE_MODE"},
    {"resume", DS_OPTIONS_IGNORED, &ds_value_unused_flag, .letter = 'r'},
    {"charset", DS_OPTIONS_IGNORED, &ds_value_charset},
    {"ocrType", IGNORED},
    {"parserParallelism", IGNORED, .alias = "-pp"},
    {"nlpParallelism", IGNORED, .alias = "-np"},
    {"messageBusAddress", IGNORED},
    {"redisPoolSize", IGNORED},
    {"clusterName", IGNORED},
    {"pluginsDir", IGNORED},
    {"extensionsDir", IGNORED},
    {"ext", IGNORED},
    {"elasticsearchPath", IGNORED},
    {"elasticsearchDataPath", IGNORED},
    {"elasticsearchSettings", IGNORED},
    {"elasticsearchMaxIdleConnectionTime", IGNORED},
    {"policyReloadInterval", IGNORED},
    {"oauthUserProjectsAttribute", IGNORED},
    {"authUsersProvider", IGNORED},
    {"temporalAddress", IGNORED},
    {"temporalNamespace", IGNORED},
    {"taskRoutingStrategy", IGNORED},
    {"taskRoutingKey", IGNORED},
    {"taskRepositoryType", IGNORED},
    {NULL},
};

const DsOption *ds_option_named(const char *name)
{
    const DsOption *option = ds_options;
    while (!g_str_equal(option->name, name))
        option++;
    return option;
}

gboolean ds_option_used_by(const DsOption *option, const DsCommand *command)
{
    if (option->group & (command->groups | DS_OPTIONS_GENERAL))
        return TRUE;
    g_auto(GStrv) names = g_strsplit(command->options ? command->options : "", " ", -1);
    return g_strv_contains((const char *const *)names, option->name);
}

const char *ds_option_placeholder(const DsOption *option)
{
    return option->placeholder ? option->placeholder : option->type->placeholder;
}
