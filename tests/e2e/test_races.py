"""What a stage derives from a document never replaces what came later. test_servers.py has the same on a server."""

from backends import on_redis
from races import each_race, prune_while_the_file_turns_up_elsewhere


@each_race
def test_a_stale_reading_changes_no_result(ds, data, race):
    race(ds, data)


def test_a_run_waits_for_prune_on_redis_too(ds, data, redis):
    prune_while_the_file_turns_up_elsewhere(ds, data, *on_redis(redis.address))
