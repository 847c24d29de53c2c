"""Runs that are stopped at a known place."""

from programs import wait_until
from samples import mail, mbox, plain_mail

STALLS = {"DS_WORKER_FAULT": "slow:slow.txt,hang:stuck.txt"}


def stalling_mailbox():
    """Seven documents. Under STALLS a walk yields after the second message, and hangs in the third."""
    slow, stuck = (mail(name, "body", {f"{name}.txt": name.encode()}) for name in ("slow", "stuck"))
    return mbox([plain_mail(1), slow, stuck, plain_mail(2)])


def stall(ds, *arguments):
    """Starts a run, and gives it once the first half of such a mailbox is committed."""
    process = ds.start(*arguments, "--parallelism", "1", env=STALLS)
    wait_until(lambda: '"percent"' in ds("status", "--json", check=False).stdout)
    return process


def kill_inside_the_mailbox(ds, folder):
    ds.kill(stall(ds, "index", folder))
