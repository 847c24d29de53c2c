/* Finds a shard's documents by their id, or by its start, which is what people type. */
#pragma once

#include "store/index/embedded/connection.h"
#include "store/index/embedded/matches.h"

/* How much of an id is kept, for SQL. */
#define DS_ID_DIGITS "10"

#define DS_LAST_ID_TIER 2

/* 0 if there is none. */
gint64 ds_key_of_id(DsConnection *connection, const char *id);

/* Those with keys from `low` to before `high`. */
DsMatches *ds_ids_starting(DsConnection *connection, const char *start, gint64 low, gint64 high);

void ds_ids_add(DsConnection *connection, const char *id, gint64 key);
void ds_ids_remove(DsConnection *connection, const char *id, gint64 key);

/* The upkeep that is due when the shard's sequence has gone from `from` to `to`. */
void ds_ids_sweep(DsConnection *connection, gint64 from, gint64 to);
