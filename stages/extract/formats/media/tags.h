/* The tags of audio and video files. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

#include "stages/extract/source.h"

/* `key` is one of TagLib's, such as "TITLE" or "ARTIST", or else "DURATION" in seconds, "CREATED", "LOCATION",
 * "CHAPTER" or "SUBTITLE". With DS_TAG_UNREAD, `value` names a part that cannot be read. */
#define DS_TAG_UNREAD "(unread)"
typedef void (*DsTagFunc)(const char *key, const char *value, gpointer data);

/* MP3, MP4, Ogg, FLAC, WAV, AIFF, ASF and the other formats of TagLib. */
void ds_tags_read(DsSource *source, DsTagFunc found, gpointer data);

/* What TagLib leaves out: when and where an MP4 or QuickTime film was taken, its subtitles, and the other formats
 * altogether. */
void ds_tags_read_movie(DsSource *source, DsTagFunc found, gpointer data);
void ds_tags_read_matroska(DsSource *source, DsTagFunc found, gpointer data);

void ds_tags_read_avi(DsSource *source, DsTagFunc found, gpointer data);
void ds_tags_read_caf(DsSource *source, DsTagFunc found, gpointer data);
void ds_tags_read_au(DsSource *source, DsTagFunc found, gpointer data);
void ds_tags_read_midi(DsSource *source, DsTagFunc found, gpointer data);

void ds_tags_tell_time(gint64 unix_seconds, DsTagFunc found, gpointer data);

/* Gives a subtitle without its markup, such as <i> or {\an8}. */
void ds_tags_tell_subtitle(const char *utf8, DsTagFunc found, gpointer data);

G_END_DECLS
