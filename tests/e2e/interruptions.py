"""Runs that are stopped at a known place."""

import contextlib
import os
import signal

from programs import wait_until, workers_of
from samples import mail, mbox, plain_mail

STALLS = {"DS_WORKER_FAULT": "slow:slow.txt,hang:stuck.txt"}


def stalling_mailbox():
    """Seven documents. Under STALLS a walk yields after the second message, and hangs in the third."""
    slow, stuck = (mail(name, "body", {f"{name}.txt": name.encode()}) for name in ("slow", "stuck"))
    return mbox([plain_mail(1), slow, stuck, plain_mail(2)])


def start_stuck(ds, *arguments, name="stuck.txt"):
    """Starts a run, and gives it once a worker hangs in the item of that name."""
    process = ds.start(*arguments, env={"DS_WORKER_FAULT": f"hang:{name}"})
    wait_until(lambda: name in ds("status", check=False).stdout)
    return process


def end_the_hang(process):
    """Unlike a time limit, this cannot come before the test is ready for it."""
    for worker in workers_of(process):
        with contextlib.suppress(ProcessLookupError):
            os.kill(worker, signal.SIGKILL)


def is_committed(ds, name):
    """The index has a document before its job commits. The commit itself passes it on to the next stage."""
    hits = ds.lines("export", f'name:"{name}"', check=False)
    return hits and hits[0]["id"] in ds.store("dump", "extract:queue:nlp").stdout


def stall(ds, *arguments):
    """Starts a run under STALLS, and gives it once all up to the slow item is committed."""
    process = ds.start(*arguments, "--parallelism", "1", env=STALLS)
    wait_until(lambda: is_committed(ds, "slow.txt"), 120)
    return process


def kill_inside_the_mailbox(ds, folder):
    ds.kill(stall(ds, "index", folder))


class Held:
    """Starts a command, and waits until one of its threads stands at that `ds_fault_point()`."""

    def __init__(self, ds, point, *arguments, env=None):
        fifo = ds.state.with_name(f"hold-{len(ds.started)}")
        os.mkfifo(fifo)
        self.process = ds.start(*arguments, env={"DS_PAUSE": f"{point}:{fifo}"} | (env or {}))

        def arrive():
            assert self.process.poll() is None, self.process.stderr.read()
            with contextlib.suppress(OSError):
                return os.open(fifo, os.O_WRONLY | os.O_NONBLOCK)

        self.gate = wait_until(arrive)

    def release(self):
        os.close(self.gate)

    def finish(self, *others):
        """Lets it go on, and sees it and the other processes end well."""
        self.release()
        for process in (self.process, *others):
            assert process.wait(120) == 0, process.stderr.read()
