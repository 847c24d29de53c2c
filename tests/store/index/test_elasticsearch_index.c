/* tests/e2e/test_servers.py starts the server, and runs this with its address. */
#include <stdio.h>

#include "store/index/open.h"
#include "tests/store/index/index_contract.h"
#include "tests/support/testing.h"

enum {
    SKIPPED = 77 /* as tests.cmake tells CTest */
};

static DsIndex *open_index(const char *name, gpointer server)
{
    g_autoptr(GError) error = NULL;
    DsIndexAddress address = {
        .project = name, .create = TRUE, .shards = 2, .elasticsearch_address = server, .scroll_size = 7};
    DsIndex *index = ds_index_open(&address, &error);
    assert_no_error(error);
    return index;
}

int main(int argc, char **argv)
{
    if (argc == 2)
        return run_index_contract("Elasticsearch", open_index, argv[1]);
    puts("Skipped here: the end-to-end tests run this on a server.");
    return SKIPPED;
}
