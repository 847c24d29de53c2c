#include "stages/nlp/library.h"

#include <string.h>

#include "engine/error.h"
#include "engine/files.h"
#include "stages/nlp/runtime.h"

#define GIGABYTE (G_GUINT64_CONSTANT(1) << 30)

const DsLibrary ds_libraries[] = {
    {"CORENLP", "corenlp", "CoreNlpAdapter.java", TRUE, 3 * GIGABYTE, "de en es fr hu it zh"},
    {"OPENNLP", "opennlp", "OpenNlpAdapter.java", TRUE, GIGABYTE},
    {"SPACY", "spacy", "spacy_adapter.py", FALSE, 2 * GIGABYTE,
     "ca da de el en es fi fr hr it ja ko lt mk nb nl no pl pt ro sl sv zh"},
    {NULL},
};

const DsLibrary *ds_library_named(const char *name)
{
    for (const DsLibrary *library = ds_libraries; library->name; library++)
        if (g_ascii_strcasecmp(library->name, name) == 0)
            return library;
    return NULL;
}

gboolean ds_library_offers(const DsLibrary *library, const char *language)
{
    return !library->models || strstr(library->models, language);
}

char *ds_library_remedy(const DsLibrary *library, const char *nlp_dir, const char *languages)
{
    g_autofree char *quoted = g_shell_quote(nlp_dir);
    g_autofree char *fetch = g_strdup_printf("run `ds nlp fetch %s%s --nlpDir %s`", library->name, languages, quoted);
    if (library->models)
        return g_steal_pointer(&fetch);
    return g_strdup_printf("%s, and put models with names like en-ner-person.bin in %s/%s", fetch, nlp_dir,
                           library->folder);
}

static char *find_script(const char *name, GError **error)
{
    g_autofree char *relative = g_build_filename("nlp", name, NULL);
    return ds_installed_path(relative, error);
}

GStrv ds_library_command(const DsLibrary *library, const char *nlp_dir, GStrv *readable, GError **error)
{
    g_autofree char *folder = g_build_filename(nlp_dir, library->folder, NULL);
    g_autofree char *payload = g_build_filename(folder, library->is_java ? "jars" : "bin/python", NULL);
    if (!g_file_test(payload, G_FILE_TEST_EXISTS)) {
        g_autofree char *remedy = ds_library_remedy(library, nlp_dir, "");
        ds_fail(error, DS_ERROR_FAILED, "the %s pipeline is not installed; %s", library->name, remedy);
        return NULL;
    }
    g_autofree char *java_home = library->is_java ? ds_java_home() : NULL;
    if (library->is_java && !java_home) {
        ds_fail(error, DS_ERROR_FAILED,
                "the %s pipeline needs Java 17 or later; run `apt install default-jre-headless`", library->name);
        return NULL;
    }
    g_autofree char *adapter = find_script(library->adapter, error);
    if (!adapter)
        return NULL;
    *readable = ds_runtime_files((const char *const[]){folder, adapter, java_home, NULL});

    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_autofree char *java = java_home ? g_build_filename(java_home, "bin/java", NULL) : NULL;
    g_autofree char *class_path = g_build_filename(payload, "*", NULL);
    if (library->is_java)
        g_strv_builder_add_many(command, java, "-XX:+UseSerialGC", "-XX:-UsePerfData", "-XX:+ExitOnOutOfMemoryError",
                                "-XX:ErrorFile=/dev/null", "-XX:MaxRAMPercentage=50", "-Djava.io.tmpdir=.", "-cp",
                                class_path, NULL);
    else
        g_strv_builder_add_many(command, payload, "-I", NULL);
    g_strv_builder_add_many(command, adapter, folder, NULL);
    return g_strv_builder_end(command);
}

gboolean ds_library_fetch(const DsLibrary *library, const char *nlp_dir, const char *const *languages, GError **error)
{
    for (const char *const *language = languages; *language; language++)
        if (!ds_library_offers(library, *language))
            return ds_fail(error, DS_ERROR_USAGE, "%s has no model for \"%s\"; it has %s", library->name, *language,
                           library->models);
    g_message("Fetching %s into %s", library->name, nlp_dir);
    g_autofree char *script = find_script("fetch.sh", error);
    if (!script)
        return FALSE;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "/bin/bash", script, nlp_dir, library->folder, NULL);
    g_strv_builder_addv(builder, (const char **)languages);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    int status = 0;
    if (!g_spawn_sync(NULL, command, NULL, G_SPAWN_DEFAULT, NULL, NULL, NULL, NULL, &status, error))
        return FALSE;
    return status == 0 || ds_fail(error, DS_ERROR_FAILED, "%s was not fetched", library->name);
}
