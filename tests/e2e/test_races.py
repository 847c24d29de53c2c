"""What a stage derives from a document never replaces what came later. test_servers.py has the same on a server."""

from backends import on_redis
from interruptions import Held, kill_inside_the_mailbox, stalling_mailbox
from programs import wait_until
from races import assert_as_clean, each_race, prune_while_the_file_turns_up_elsewhere


@each_race
def test_a_stale_reading_changes_no_result(ds, data, race):
    race(ds, data)


def test_a_run_waits_for_prune_on_redis_too(ds, data, redis):
    prune_while_the_file_turns_up_elsewhere(ds, data, *on_redis(redis.address))


def test_a_moved_file_is_not_read_while_its_broken_reading_is_being_settled(ds, data):
    (data / "a.mbox").write_bytes(stalling_mailbox())
    kill_inside_the_mailbox(ds, data)
    (data / "a.mbox").rename(data / "b.mbox")
    ds.store("remove", "extract:report:local-datashare", "--all")
    settling = Held(ds, "before-settled-state", "stage", "run", "--stages", "INDEX", "--parallelism", 2)
    ds("stage", "run", "--stages", "SCAN", "--dataDir", data)
    wait_until(lambda: "b.mbox" in ds.store("dump", "roots").stdout)
    claim = ds.store("dump", "extract:queue:index").stdout
    wait_until(lambda: not claim or ds.store("dump", "extract:queue:index").stdout != claim)
    settling.finish()
    assert_as_clean(ds, data)
