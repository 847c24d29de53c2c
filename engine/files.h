/* The few file operations that GLib lacks. Errors are DS_ERROR_SURROUNDINGS. */
#pragma once

#include <glib.h>

/* A descriptor that closes with its scope: `g_auto(DsFd) fd = open(...)`. */
typedef int DsFd;
void ds_fd_close(DsFd fd);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(DsFd, ds_fd_close, -1)

/* Writes every byte, or returns FALSE with errno set. */
gboolean ds_write_all(int fd, const void *data, gsize size);

/* Makes the creation, renaming or removal of the folder's entries durable. */
gboolean ds_sync_folder(const char *folder, GError **error);

/* Creates the folder and those above it, durably. One that exists is no error. */
gboolean ds_make_folder(const char *folder, int mode, GError **error);

/* Removes a file or folder with all that it holds, following no link. A missing one is no error. */
gboolean ds_remove_tree(const char *path, GError **error);

/* A file that comes with this program: beside it in a build, and in ../libexec/docsieve once installed. */
char *ds_installed_path(const char *name, GError **error);

/* Copies all of a file, wherever its offset is, to any kind of descriptor. FALSE with errno set. */
gboolean ds_copy_file(int from, int to);

/* A private folder that lasts no longer than this process: the next one to be made beside it removes it if the
 * process has died. */
typedef struct {
    char *path;
    int lock;
    gboolean follows_death; /* such a folder was removed when this one was made */
} DsOwnFolder;

DsOwnFolder *ds_own_folder_new(const char *outer, GError **error);
void ds_own_folder_free(DsOwnFolder *folder);
