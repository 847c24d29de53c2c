/* A document's manifest.json, and its lock. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "engine/error.h"
#include "store/artifacts/cache.h"

#define LOCK DS_MANIFEST ".lock"

enum {
    LOCK_WAIT_MICROS = 20 * 1000,
    LOCK_TRIES = 30 * 1000, /* ten minutes, since the holder's syncfs waits for all that any program has written */
};

json_object *ds_manifest_read(int at, const char *folder)
{
    g_autofree char *path = g_strconcat(folder, "/" DS_MANIFEST, NULL);
    g_auto(DsFd) fd = openat(at, path, O_RDONLY | O_CLOEXEC);
    g_autoptr(GString) text = g_string_new(NULL);
    char piece[4096];
    for (ssize_t got; fd >= 0 && (got = read(fd, piece, sizeof piece)) > 0;)
        g_string_append_len(text, piece, got);
    g_autoptr(json_object) manifest = ds_json_parse(text->str, text->len);
    return json_object_is_type(manifest, json_type_object) ? g_steal_pointer(&manifest) : json_object_new_object();
}

char *ds_manifest_text(json_object *manifest)
{
    g_autoptr(GList) types = NULL;
    json_object_object_foreach(manifest, type, entry) types = g_list_insert_sorted(types, type, (GCompareFunc)strcmp);
    GString *text = g_string_new("{");
    for (const GList *each = types; each; each = each->next) {
        entry = json_object_object_get(manifest, each->data);
        ds_json_comma(text);
        ds_json_string(text, each->data);
        g_string_append_c(text, ':');
        g_string_append(text, json_object_to_json_string_ext(entry, JSON_C_TO_STRING_NOSLASHESCAPE));
    }
    return g_string_free(g_string_append_c(text, '}'), FALSE);
}

/* A lock on the open file, which keeps out this process's other threads as well as Datashare. */
int ds_manifest_lock(const char *folder, GError **error)
{
    g_autofree char *path = g_strconcat(folder, "/" LOCK, NULL);
    g_auto(DsFd) fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    for (guint tries = 0; fd >= 0 && tries < LOCK_TRIES; tries++) {
        if (fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0)
            return g_steal_fd(&fd);
        if (errno != EAGAIN && errno != EACCES)
            break;
        g_usleep(LOCK_WAIT_MICROS);
    }
    ds_fail_errno(error, "cannot lock %s", path);
    return -1;
}

gboolean ds_manifest_is_locked(int folder)
{
    g_auto(DsFd) fd = openat(folder, LOCK, O_RDONLY | O_CLOEXEC);
    struct flock lock = {.l_type = F_RDLCK};
    return fd >= 0 && fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

gboolean ds_entries_alike(json_object *one, json_object *other)
{
    return json_object_equal(ds_json_get(one, "status"), ds_json_get(other, "status")) &&
           json_object_equal(ds_json_get(one, "taskInput"), ds_json_get(other, "taskInput"));
}

gboolean ds_entry_is_complete(json_object *entry)
{
    return g_strcmp0(ds_json_get_string(entry, "status"), "complete") == 0;
}
