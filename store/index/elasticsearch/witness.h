/* One document that a handle has stored, and looks for at each sync. If it has gone, someone has emptied the index,
 * which no write would show. The caller has a mutex for these, but may let go of it for ds_witness_look(). */
#pragma once

#include "store/document.h"
#include "store/index/elasticsearch/schema.h"

/* Starts zeroed. */
typedef struct {
    char *place; /* the end of its URL; NULL until one is written */
    gboolean stored;
} DsWitness;

void ds_witness_clear(DsWitness *witness);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DsWitness, ds_witness_clear)

void ds_witness_note_write(DsWitness *witness, const DsDocument *document);
void ds_witness_note_removal(DsWitness *witness, const char *id);

/* A sync takes a copy, waits for its writes, looks for the copy, and concludes. */
DsWitness ds_witness_copy(const DsWitness *witness);
gboolean ds_witness_look(const DsWitness *copy, DsElastic *elastic, const char *index, gboolean *gone, GError **error);
gboolean ds_witness_conclude(DsWitness *witness, const DsWitness *copy, gboolean gone, DsElasticSchema *schema,
                             const char *index, GError **error);
