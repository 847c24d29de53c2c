"""Datashare's counts on the root of a PST file."""

import shutil

from mailboxes import accounts, write_pst, write_sound_and_damaged


def test_a_mailbox_says_what_it_lists_and_what_was_lost(ds, data):
    expected = write_sound_and_damaged(data)
    ds("index", data)
    assert accounts(ds.export()) == expected
    assert len(ds.store("dump", "extract:queue:nlp").stdout.splitlines()) == len(ds.export())
    shutil.copy(data / "messages.pst", data / "copy.pst")
    assert accounts(ds.lines("extract", data)) == {**expected, "copy.pst": expected["messages.pst"]}


def test_the_counts_are_the_same_when_the_reading_is_split_and_killed(ds, data):
    write_pst(data / "a.pst", 25, lost_messages=[3, 24], lost_attachments=[10])
    slow = {"DS_WORKER_FAULT": "slow:terms.txt"}
    assert ds("index", data, "--parallelism", 2, env={**slow, "DS_FAULT": "after-flush:2"}, check=False).returncode < 0
    ds("index", data, "--parallelism", 2, env=slow)
    ds("index", data, "-P", "clean")
    assert ds.export() == ds.export("-P", "clean")
    assert accounts(ds.export()) == accounts(ds.lines("extract", data, env=slow)) == {"a.pst": (25, 23, 1, "LOSSY")}


def test_a_mailbox_is_lossy_until_all_of_it_has_been_listed(ds, data):
    write_pst(data / "a.pst", 12)
    ds("index", data, "--maxEntries", 5)
    assert accounts(ds.export()) == {"a.pst": (None, 5, 0, "LOSSY")}
    ds("index", data, "--maxContentLength", 3)
    assert accounts(ds.export()) == {"a.pst": (12, 12, 0, "COMPLETE")}
