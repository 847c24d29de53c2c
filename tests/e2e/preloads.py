"""Loads the libraries of preload/ into the real programs. They and the sanitizers do not mix."""

import os
import shutil
from pathlib import Path

from programs import BUILD, wait_until, workers_of


def preload(*names):
    """The environment for `ds`. Workers get a clean one, and so need `with_preloaded_workers`."""
    libraries = [BUILD / "preload" / f"{name}.so" for name in names]
    assert all(library.exists() for library in libraries), "build the target `preloads`"
    return {"LD_PRELOAD": " ".join(map(str, libraries))}


def with_wrapped_workers(folder, script):
    """Makes a `ds` in `folder` whose workers first run a line of shell, and returns its path."""
    folder.mkdir()
    worker = folder / "ds-worker"
    worker.write_text(f"#!/bin/sh\n{script}\nexec '{BUILD}/ds-worker'\n")
    worker.chmod(0o755)
    (folder / "modules").symlink_to(BUILD / "modules")
    return shutil.copy(BUILD / "ds", folder)


def with_preloaded_workers(folder, *names):
    return with_wrapped_workers(folder, f"export LD_PRELOAD='{preload(*names)['LD_PRELOAD']}'")


def with_first_worker_stopped(folder):
    """It stops before it has read anything. `stopped_worker` waits for that."""
    return with_wrapped_workers(folder, f"if mkdir '{folder}/first' 2>/dev/null; then kill -STOP $$; fi")


def stopped_worker(process):
    return wait_until(lambda: [pid for pid in workers_of(process) if ") T" in Path(f"/proc/{pid}/stat").read_text()])[0]


def has_paused(process):
    """Waits until pause.so stops it, or it ends."""
    return os.waitid(os.P_PID, process.pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT).si_code == os.CLD_STOPPED
