"""Loads the libraries of preload/ into the real programs. They and the sanitizers do not mix."""

import shutil

from programs import BUILD


def preload(*names):
    """The environment for `ds`. Workers get a clean one, and so need `with_preloaded_workers`."""
    libraries = [BUILD / "preload" / f"{name}.so" for name in names]
    assert all(library.exists() for library in libraries), "build the target `preloads`"
    return {"LD_PRELOAD": " ".join(map(str, libraries))}


def with_preloaded_workers(folder, *names):
    """Makes a `ds` in `folder` whose workers load those libraries, and returns its path."""
    folder.mkdir()
    worker = folder / "ds-worker"
    worker.write_text(f"#!/bin/sh\nLD_PRELOAD='{preload(*names)['LD_PRELOAD']}' exec '{BUILD}/ds-worker'\n")
    worker.chmod(0o755)
    return shutil.copy(BUILD / "ds", folder)
