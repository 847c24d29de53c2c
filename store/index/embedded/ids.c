/* Ids come in no order, so in one large index each new one would cost a page of its own at every commit. They go to a
 * small first tier instead. A hand sweeps round each tier as documents arrive, and moves what it passes to the next,
 * larger one, where those ids are neighbours. */
#include "store/index/embedded/ids.h"

/* The documents that arrive during one turn of each tier's hand, as powers of two. */
static const int turn_bits[DS_LAST_ID_TIER] = {16, 21};

enum {
    HAND_BITS = 24 /* a hand points at six hex digits */
};

gint64 ds_key_of_id(DsConnection *connection, const char *id)
{
    gint64 key = 0;
    for (gint64 tier = 0; tier <= DS_LAST_ID_TIER && !key; tier++)
        key = ds_sql_run(connection, ds_sql(connection,
                                            "SELECT key FROM ids CROSS JOIN documents USING (key)"
                                            " WHERE tier = ?1 AND start = substr(?2, 1, " DS_ID_DIGITS ") AND id = ?2",
                                            "is", tier, id));
    return key;
}

DsMatches *ds_ids_starting(DsConnection *connection, const char *start, gint64 low, gint64 high)
{
    DsMatches *matches = ds_matches_new();
    for (gint64 tier = 0; tier <= DS_LAST_ID_TIER; tier++) {
        sqlite3_stmt *rows = ds_sql(connection,
                                    "SELECT key FROM ids CROSS JOIN documents USING (key) WHERE tier = ?1"
                                    " AND start BETWEEN substr(?2, 1, " DS_ID_DIGITS ") AND ?2 || '~'"
                                    " AND key >= ?3 AND key < ?4 AND instr(id, ?2) = 1",
                                    "isii", tier, start, low, high);
        while (ds_sql_next(connection, rows))
            ds_matches_add(matches, sqlite3_column_int64(rows, 0), 0);
    }
    return ds_matches_order(matches);
}

void ds_ids_add(DsConnection *connection, const char *id, gint64 key)
{
    ds_sql_run(connection,
               ds_sql(connection, "INSERT INTO ids VALUES(0, substr(?, 1, " DS_ID_DIGITS "), ?)", "si", id, key));
}

void ds_ids_remove(DsConnection *connection, const char *id, gint64 key)
{
    for (gint64 tier = 0; tier <= DS_LAST_ID_TIER; tier++)
        ds_sql_run(connection,
                   ds_sql(connection,
                          "DELETE FROM ids WHERE tier = ? AND start = substr(?, 1, " DS_ID_DIGITS ") AND key = ?",
                          "isi", tier, id, key));
}

/* `low` and `high` count documents from the start of the turn. */
static void move_on(DsConnection *connection, gint64 tier, gint64 low, gint64 high)
{
    int shift = HAND_BITS - turn_bits[tier];
    g_autofree char *first = g_strdup_printf("%06x", (guint)(low << shift));
    g_autofree char *last = g_strdup_printf("%06x~", (guint)(high << shift) - 1);
    ds_sql_run(connection,
               ds_sql(connection, "UPDATE ids SET tier = ?1 + 1 WHERE tier = ?1 AND start BETWEEN ?2 AND ?3", "iss",
                      tier, first, last));
}

void ds_ids_sweep(DsConnection *connection, gint64 from, gint64 to)
{
    for (gint64 tier = 0; tier < DS_LAST_ID_TIER; tier++) {
        gint64 turn = (gint64)1 << turn_bits[tier];
        for (gint64 start = from - from % turn; start < to && from < to; start += turn)
            move_on(connection, tier, MAX(from - start, 0), MIN(to - start, turn));
    }
}
