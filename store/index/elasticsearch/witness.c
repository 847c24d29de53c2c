#include "store/index/elasticsearch/witness.h"

#include "engine/error.h"

void ds_witness_clear(DsWitness *witness)
{
    g_clear_pointer(&witness->place, g_free);
    witness->stored = FALSE;
}

void ds_witness_note_write(DsWitness *witness, const DsDocument *document)
{
    /* One without a digest only stands in for its item, and a later reading may remove it. */
    if (!witness->place && document->digest)
        witness->place = g_strdup_printf("%s?routing=%s", document->id, document->root_id);
}

void ds_witness_note_removal(DsWitness *witness, const char *id)
{
    if (witness->place && g_str_has_prefix(witness->place, id))
        ds_witness_clear(witness);
}

DsWitness ds_witness_copy(const DsWitness *witness)
{
    return (DsWitness){g_strdup(witness->place), witness->stored};
}

gboolean ds_witness_look(const DsWitness *copy, DsElastic *elastic, const char *index, gboolean *gone, GError **error)
{
    *gone = FALSE;
    if (!copy->stored)
        return TRUE;
    g_autofree char *path = g_strdup_printf("/%s/_doc/%s&_source=false", index, copy->place);
    g_auto(DsElasticReply) reply = {0};
    if (!ds_elastic_send(elastic, "GET", path, NULL, &reply, error))
        return FALSE;
    *gone = reply.status != 200;
    return ds_json_get(reply.body, "found") || ds_elastic_fail(elastic, &reply, error);
}

gboolean ds_witness_conclude(DsWitness *witness, const DsWitness *copy, gboolean gone, DsElasticSchema *schema,
                             const char *index, GError **error)
{
    if (!copy->place || g_strcmp0(copy->place, witness->place) != 0)
        return TRUE;
    /* The new identity makes the next run forget what this one believed was done. */
    if (gone)
        return ds_elastic_schema_renew(schema, error) &&
               ds_fail(error, DS_ERROR_SURROUNDINGS, "the index %s was emptied while in use; run the command again",
                       index);
    witness->stored = ds_elastic_schema_note_filled(schema, error);
    return witness->stored;
}
