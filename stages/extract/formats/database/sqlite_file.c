#include "stages/extract/formats/database/sqlite_file.h"

#include <string.h>

typedef struct {
    sqlite3_file file;
    DsSource *source;
} File;

static int do_nothing(sqlite3_file *file)
{
    return SQLITE_OK;
}

static int ignore_lock(sqlite3_file *file, int level)
{
    return SQLITE_OK;
}

static int read_file(sqlite3_file *file, void *buffer, int size, sqlite3_int64 offset)
{
    gsize got = ds_source_read(((File *)file)->source, buffer, size, offset);
    memset((char *)buffer + got, 0, size - got);
    return got == (gsize)size ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

static int tell_size(sqlite3_file *file, sqlite3_int64 *size)
{
    *size = (sqlite3_int64)((File *)file)->source->size;
    return SQLITE_OK;
}

static int refuse_control(sqlite3_file *file, int operation, void *argument)
{
    return SQLITE_NOTFOUND;
}

/* An immutable database has no journal and no locks. */
static int tell_characteristics(sqlite3_file *file)
{
    return SQLITE_IOCAP_IMMUTABLE;
}

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags, int *granted)
{
    static const sqlite3_io_methods methods = {
        .iVersion = 1,
        .xClose = do_nothing,
        .xRead = read_file,
        .xFileSize = tell_size,
        .xLock = ignore_lock,
        .xUnlock = ignore_lock,
        .xFileControl = refuse_control,
        .xDeviceCharacteristics = tell_characteristics,
    };
    const DsSqliteFile *owner = vfs->pAppData;
    *(File *)file = (File){{flags & SQLITE_OPEN_MAIN_DB ? &methods : NULL},
                           g_strcmp0(name, "earlier") == 0 ? owner->earlier : owner->source};
    if (granted)
        *granted = SQLITE_OPEN_READONLY;
    return file->pMethods ? SQLITE_OK : SQLITE_CANTOPEN;
}

static int deny_access(sqlite3_vfs *vfs, const char *name, int flags, int *exists)
{
    *exists = FALSE;
    return SQLITE_OK;
}

static int copy_path(sqlite3_vfs *vfs, const char *name, int size, char *path)
{
    g_strlcpy(path, name, size);
    return SQLITE_OK;
}

gboolean ds_sqlite_file_open(DsSqliteFile *file, DsSource *source, DsSource *earlier)
{
    file->source = source;
    file->earlier = earlier;
    g_snprintf(file->vfs_name, sizeof file->vfs_name, "source-%p", (void *)file);
    file->vfs = *sqlite3_vfs_find(NULL);
    file->vfs.zName = file->vfs_name;
    file->vfs.szOsFile = sizeof(File);
    file->vfs.pAppData = file;
    file->vfs.xOpen = open_file;
    file->vfs.xAccess = deny_access;
    file->vfs.xFullPathname = copy_path;
    sqlite3_vfs_register(&file->vfs, FALSE);
    /* A writable schema is one whose faults are passed over, and whose file may be shorter than it says. */
    gboolean opened = sqlite3_open_v2("source", &file->connection, SQLITE_OPEN_READONLY, file->vfs_name) == SQLITE_OK &&
                      sqlite3_db_config(file->connection, SQLITE_DBCONFIG_WRITABLE_SCHEMA, TRUE, NULL) == SQLITE_OK &&
                      sqlite3_db_config(file->connection, SQLITE_DBCONFIG_TRUSTED_SCHEMA, FALSE, NULL) == SQLITE_OK;
    if (opened && earlier)
        sqlite3_exec(file->connection, "ATTACH 'earlier' AS earlier", NULL, NULL, NULL);
    return opened;
}

void ds_sqlite_file_close(DsSqliteFile *file)
{
    sqlite3_close(file->connection);
    sqlite3_vfs_unregister(&file->vfs);
    ds_source_unref(file->source);
    ds_source_unref(file->earlier);
}
