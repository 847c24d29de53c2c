/* Seeded random operations on a store, and on plain containers that say what it should hold. */
#include "tests/store/jobs/contract.h"

typedef struct {
    guint64 token;
    char *payload;
} Claim;

typedef struct {
    JobsFixture *fixture;
    DsJobs *jobs;
    GRand *random;
    GHashTable *rows;
    GQueue ready;
    GArray *claims;
    guint64 spent; /* a token that was once good, or 0 */
    gint64 counter;
    const char *prefix; /* of the scan in hand */
    guint visited;
    char *previous;
} Model;

static guint below(Model *model, guint limit)
{
    return g_rand_int_range(model->random, 0, (gint32)limit);
}

/* Few enough to collide, with lengths on both sides of what LMDB can hold. */
static char *random_key(Model *model)
{
    static const guint stems[] = {0, 0, 462, 463, 464, 4000};
    g_autofree char *stem = g_strnfill(stems[below(model, G_N_ELEMENTS(stems))], 'k');
    GString *key = g_string_new(stem);
    for (guint i = below(model, 4); i > 0; i--)
        g_string_append_c(key, "k*\xff"[below(model, 3)]);
    return g_string_free(key, FALSE);
}

static gboolean has_prefix(gpointer key, gpointer value, gpointer prefix)
{
    return g_str_has_prefix(key, prefix);
}

static void add_random_change(Model *model, DsOutcome *outcome)
{
    g_autofree char *key = random_key(model);
    g_autofree char *value = g_strnfill(below(model, 3), 'v');
    guint choice = below(model, 20);
    if (choice < 8) {
        ds_outcome_put(outcome, "t", key, text_bytes(value));
        g_hash_table_replace(model->rows, g_strdup(key), g_strdup(value));
    } else if (choice < 10) {
        ds_outcome_delete(outcome, "t", key);
        g_hash_table_remove(model->rows, key);
    } else if (choice < 11) {
        ds_outcome_delete_prefix(outcome, "t", key);
        g_hash_table_foreach_remove(model->rows, has_prefix, key);
    } else if (choice < 14) {
        gint64 amount = model->counter > 0 ? -1 : (gint64)below(model, 5) - 2;
        ds_outcome_count(outcome, "parts", "n", amount, "q", text_bytes("last"));
        model->counter += amount;
        if (!model->counter)
            g_queue_push_tail(&model->ready, g_strdup("last"));
    } else {
        g_queue_push_tail(&model->ready, g_strdup_printf("%u", below(model, 1000)));
        ds_outcome_push_text(outcome, "q", g_queue_peek_tail(&model->ready));
    }
}

static void clear_claim(gpointer claim)
{
    g_free(((Claim *)claim)->payload);
}

static Claim *some_claim(Model *model)
{
    return model->claims->len ? &g_array_index(model->claims, Claim, below(model, model->claims->len)) : NULL;
}

/* Of one that the model no longer holds after this; 0 without claims. */
static guint64 spend_some_token(Model *model)
{
    Claim *claim = some_claim(model);
    if (!claim)
        return 0;
    model->spent = claim->token;
    g_array_remove_index_fast(model->claims, claim - (Claim *)model->claims->data);
    return model->spent;
}

static void commit_something(Model *model)
{
    DsOutcome *outcome = ds_outcome_new(spend_some_token(model));
    g_autofree char *key = random_key(model);
    const char *held = g_hash_table_lookup(model->rows, key);
    ds_outcome_require(outcome, "t", key, held ? text_bytes(held) : NULL);
    for (guint i = below(model, 8); i > 0; i--)
        add_random_change(model, outcome);
    assert_int_equal(commit_outcome(model->jobs, outcome), DS_OUTCOME_APPLIED);
}

static void claim_one(Model *model)
{
    Claim claim = {.payload = g_queue_pop_head(&model->ready)};
    claim.token = assert_claims(model->jobs, "q", 1, claim.payload ? claim.payload : "");
    if (claim.token)
        g_array_append_val(model->claims, claim);
}

/* None of this may show. */
static DsOutcome *outcome_in_vain(Model *model, guint64 token)
{
    DsOutcome *outcome = ds_outcome_new(token);
    g_autofree char *key = random_key(model);
    ds_outcome_put(outcome, "t", key, text_bytes("in vain"));
    ds_outcome_push_text(outcome, "q", "in vain");
    return outcome;
}

static void commit_too_late(Model *model)
{
    if (model->spent)
        assert_int_equal(commit_outcome(model->jobs, outcome_in_vain(model, model->spent)), DS_OUTCOME_STALE);
}

static void commit_unmet(Model *model)
{
    DsOutcome *outcome = outcome_in_vain(model, spend_some_token(model));
    ds_outcome_require(outcome, "t", "k", text_bytes("never stored"));
    assert_int_equal(commit_outcome(model->jobs, outcome), DS_OUTCOME_UNMET);
}

static void keep_or_release_one(Model *model)
{
    Claim *claim = some_claim(model);
    if (!claim)
        return;
    DsOutcome *outcome = ds_outcome_new(claim->token);
    gboolean keeps = below(model, 2);
    if (keeps) {
        g_free(claim->payload);
        claim->payload = g_strdup_printf("kept%u", below(model, 1000));
        ds_outcome_keep(outcome, "q", text_bytes(claim->payload));
    } else {
        outcome->fate = DS_JOB_RELEASED;
        model->spent = claim->token;
    }
    assert_int_equal(commit_outcome(model->jobs, outcome), DS_OUTCOME_APPLIED);
    if (!keeps)
        claim->token = assert_claims(model->jobs, "q", 1, claim->payload);
}

static void take_over(Model *model, const DsJob *job, guint64 newest_old_token)
{
    assert_true(job->token > newest_old_token);
    for (Claim *claim = (Claim *)model->claims->data;; claim++) {
        assert_true(claim < (Claim *)model->claims->data + model->claims->len);
        g_autoptr(GBytes) payload = text_bytes(claim->payload);
        if (claim->token <= newest_old_token && g_bytes_equal(payload, job->payload)) {
            model->spent = claim->token;
            claim->token = job->token;
            return;
        }
    }
}

/* The owner ends, and a new one finds its claims at the front of the queue. */
static void change_owner(Model *model)
{
    JobsFixture *fixture = model->fixture;
    if (fixture->address.kind == DS_JOBS_MEMORY || below(model, 4))
        return;
    ds_jobs_close(fixture->jobs);
    model->jobs = fixture->jobs = open_jobs(&fixture->address);
    assert_true(model->jobs->reclaim(model->jobs, NULL));
    guint64 newest = 0;
    for (guint i = 0; i < model->claims->len; i++)
        newest = MAX(newest, g_array_index(model->claims, Claim, i).token);
    g_autoptr(GPtrArray) returned = model->jobs->claim(model->jobs, "q", model->claims->len, NULL);
    assert_int_equal(returned->len, model->claims->len);
    for (guint i = 0; i < returned->len; i++)
        take_over(model, returned->pdata[i], newest);
}

static void tend(Model *model)
{
    DsJobs *jobs = model->jobs;
    assert_true(jobs->renew(jobs, NULL) && jobs->reclaim(jobs, NULL));
    assert_true(below(model, 4) || jobs->admin->compact(jobs, NULL));
}

static void reserve_one(Model *model)
{
    g_autofree char *key = random_key(model);
    g_autoptr(GBytes) value = text_bytes("reserved");
    g_autoptr(GBytes) replaces = text_bytes("v");
    DsReservation row = {key, value, replaces};
    assert_true(model->jobs->reserve(model->jobs, "t", &row, 1, NULL));
    const char *held = g_hash_table_lookup(model->rows, key);
    assert_int_equal(row.holder != NULL, held && !g_str_equal(held, "v"));
    if (!row.holder)
        g_hash_table_replace(model->rows, g_strdup(key), g_strdup("reserved"));
    g_bytes_unref(row.holder);
}

static gboolean compare_row(const char *key, GBytes *value, gpointer data)
{
    Model *model = data;
    assert_true(g_str_has_prefix(key, model->prefix) && g_hash_table_contains(model->rows, key));
    g_autoptr(GBytes) expected = text_bytes(g_hash_table_lookup(model->rows, key));
    assert_true(g_bytes_equal(value, expected));
    assert_true(!model->visited++ || strncmp(model->previous, key, 400) <= 0);
    g_free(model->previous);
    model->previous = g_strdup(key);
    return TRUE;
}

static void scan_some(Model *model)
{
    g_autofree char *prefix = random_key(model);
    model->prefix = prefix;
    model->visited = 0;
    assert_true(model->jobs->scan(model->jobs, "t", prefix, compare_row, model, NULL));
    g_autofree char **keys = (char **)g_hash_table_get_keys_as_array(model->rows, NULL);
    guint expected = 0;
    for (char **key = keys; *key; key++)
        expected += g_str_has_prefix(*key, prefix);
    assert_int_equal(model->visited, expected);
    assert_row(model->jobs, "t", prefix, g_hash_table_lookup(model->rows, prefix));
}

void test_random_operations_agree_with_a_model(void **state)
{
    static void (*const operations[])(Model *) = {
        commit_something, commit_something, claim_one,    claim_one,           claim_one,
        claim_one,        commit_too_late,  commit_unmet, keep_or_release_one, reserve_one,
        reserve_one,      reserve_one,      scan_some,    change_owner,        tend,
    };
    const char *seed = g_getenv("DS_SEED");
    g_autoptr(GRand) random = g_rand_new_with_seed(seed ? g_ascii_strtoull(seed, NULL, 10) : 7);
    g_autoptr(GHashTable) rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GArray) claims = g_array_new(FALSE, FALSE, sizeof(Claim));
    g_array_set_clear_func(claims, clear_claim);
    Model model = {*state, ((JobsFixture *)*state)->jobs, random, rows, .claims = claims};
    for (guint i = 0; i < 2500; i++) {
        operations[below(&model, G_N_ELEMENTS(operations))](&model);
        assert_queue(model.jobs, "q", model.ready.length, claims->len);
    }
    assert_sound(model.jobs);
    g_queue_clear_full(&model.ready, g_free);
    g_free(model.previous);
}
