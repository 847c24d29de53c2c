/* The kinds of value that an option takes, with the C type of the field that each fills. */
#pragma once

#include "cli/options/table.h"

extern const DsValueType ds_value_flag;     /* gboolean */
extern const DsValueType ds_value_boolean;  /* gboolean, from "true" or "false" */
extern const DsValueType ds_value_text;     /* const char * */
extern const DsValueType ds_value_path;     /* const char *, absolute */
extern const DsValueType ds_value_list;     /* const char *const *, up to a NULL */
extern const DsValueType ds_value_integer;  /* gint64 */
extern const DsValueType ds_value_size;     /* gint64 */
extern const DsValueType ds_value_duration; /* gint64, in milliseconds */
extern const DsValueType ds_value_choice;   /* const char *, as the placeholder spells it */
extern const DsValueType ds_value_enum;     /* an enum whose members are in the placeholder's order */
extern const DsValueType ds_value_unused;   /* no field */
extern const DsValueType ds_value_unused_flag;

/* Each of these is for one option. */
extern const DsValueType ds_value_project, ds_value_stages, ds_value_artifacts, ds_value_links, ds_value_queue_type,
    ds_value_language, ds_value_charset;

/* From the current folder or "~/", with no link resolved: "." and doubled or final slashes go, and ".." only where
 * that cannot change the meaning. */
char *ds_absolute_path(const char *path);
