#include "cli/command.h"
#include "engine/error.h"
#include "stages/nlp/helper.h"
#include "store/language.h"

/* A fault must show here, and not after the folder has crossed an air gap. */
static gboolean try_models(const DsLibrary *library, const char *nlp_dir, const char *const *codes, GError **error)
{
    for (; *codes; codes++) {
        g_autoptr(DsHelper) helper = ds_helper_start(library, nlp_dir, NULL, NULL, error);
        if (!helper || !ds_helper_load(helper, *codes, NULL, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean run(const DsArguments *arguments, GError **error)
{
    const DsLibrary *library = ds_library_named(arguments->operands[0]);
    if (!library)
        return ds_fail(error, DS_ERROR_USAGE,
                       "cannot fetch \"%s\"; choose CORENLP, OPENNLP or SPACY (EMAIL is built in)",
                       arguments->operands[0]);
    g_autofree const char **codes = g_new0(const char *, arguments->operand_count + 1);
    codes[0] = "en";
    for (guint i = 1; i < arguments->operand_count; i++) {
        const char *name = ds_language_name(arguments->operands[i]);
        if (g_str_equal(name, "UNKNOWN"))
            return ds_fail(error, DS_ERROR_USAGE, "\"%s\" is no language; write it as fr, fra or FRENCH",
                           arguments->operands[i]);
        codes[i - 1] = ds_language_code(name);
    }

    const char *nlp_dir = arguments->settings.nlp_dir;
    if (!ds_library_fetch(library, nlp_dir, codes, error) ||
        (library->models && !try_models(library, nlp_dir, codes, error)))
        return FALSE;
    g_message("Done. Use it with `ds stage run --stages ENQUEUEIDX,NLP --nlpPipeline %s`", library->name);
    return TRUE;
}

const DsCommand ds_command_nlp_fetch = {
    .name = "nlp fetch",
    .operands = "PIPELINE [LANGUAGE...]",
    .min_operands = 1,
    .max_operands = DS_ANY_NUMBER,
    .summary = "Download CORENLP, OPENNLP or SPACY with their models",
    .description = "Adds the pipeline and its models (English unless languages are named) to --nlpDir. That folder can "
                   "be copied to a machine with no network. No other command downloads anything.\n\n"
                   "CORENLP and OPENNLP come from Maven Central, through mvn. SPACY comes from conda-forge, through "
                   "micromamba, mamba or conda.",
    .examples = "ds nlp fetch SPACY en fr de\n"
                "ds nlp fetch CORENLP --nlpDir /media/stick/nlp",
    .options = "nlpDir",
    .run = run,
};
