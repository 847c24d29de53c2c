/* ds-worker: the only program that links the parsers. */
#include <locale.h>

#include "engine/launch.h"
#include "stages/extract/detect.h"
#include "stages/extract/inventory.h"
#include "stages/extract/request.h"
#include "stages/extract/walk/walker.h"

static gpointer start_walker(DsLink *link, GBytes *setup, const char *scratch)
{
    return ds_walker_new(link, setup, scratch);
}

static void walk(gpointer walker, GBytes *request, int input)
{
    ds_walker_work(walker, request, input);
}

static gpointer start_inventory(DsLink *link, GBytes *setup, const char *scratch)
{
    return link;
}

static void list_formats(gpointer state, GBytes *request, int input)
{
    DsLink *link = state;
    g_autofree char *names = ds_readable_formats();
    link->send(link, DS_INVENTORY_FRAME, names, strlen(names));
}

int main(int argc, char **argv)
{
    if (argc > 1)
        ds_launch(argv + 1);
    /* libarchive converts names through the locale. */
    setlocale(LC_CTYPE, "");
    static const DsWorkerRole walker = {DS_WALKER_ROLE, start_walker, walk};
    static const DsWorkerRole inventory = {DS_INVENTORY_ROLE, start_inventory, list_formats};
    ds_link_serve((const DsWorkerRole *const[]){&inventory, &walker, NULL});
}
