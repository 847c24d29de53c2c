"""Runs the real programs on one state folder."""

import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

BUILD = Path(os.environ.get("DS_BUILD", Path(__file__).parents[2] / "build")).resolve()
SANITIZED = "DS_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text()
# A developer's own settings would send the tests, which delete projects, to real servers.
SETTINGS = ("DATASHARE_", "DS_DOCKER_", "DS_ELASTICSEARCH_", "DS_REDIS_")


def json_lines(output):
    return [json.loads(line) for line in output.split("\n") if line]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def workers_of(process):
    """The ids of its children that are alive."""
    children = []
    for thread in Path(f"/proc/{process.pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            children += map(int, thread.read_text().split())
    return [child for child in children if is_alive(child)]


def is_alive(pid):
    try:
        return ") Z" not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


class Ds:
    def __init__(self, state):
        self.state = state
        self.started = []

    def start(self, *arguments, program="ds", env=None, wrapper=(), **options):
        """Starts it in a process group of its own, which a test may kill whole."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL, **options}
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(SETTINGS)}
        process = subprocess.Popen(
            [*wrapper, BUILD / program, *(a if isinstance(a, bytes) else str(a) for a in arguments)],
            env={**inherited, "DS_STATE_DIR": str(self.state), **(env or {})},
            start_new_session=True,
            **options,
        )
        self.started.append(process)
        return process

    def __call__(self, *arguments, check=True, text=True, **options):
        """Runs it to its end."""
        process = self.start(*arguments, **options)
        out, err = process.communicate(timeout=240)
        err = err.decode(errors="replace")
        assert "Sanitizer" not in err and "runtime error:" not in err and "CRITICAL" not in err, err
        assert not check or process.returncode == 0, f"exit {process.returncode}: {err}"
        return subprocess.CompletedProcess(
            arguments, process.returncode, out.decode() if text and out is not None else out, err
        )

    def kill(self, process):
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        for pipe in (process.stdout, process.stderr):
            if pipe:
                pipe.close()

    def kill_started(self):
        for process in self.started:
            self.kill(process)

    def lines(self, *arguments, **options):
        return json_lines(self(*arguments, **options).stdout)

    def store(self, *arguments, **options):
        return self(*arguments, program="ds-store", **options)

    def export(self, *arguments):
        """Documents and Duplicates, in a form that is equal for equal indexes."""
        records = self.lines("export", *arguments)
        for record in records:
            record.pop("extractionDate", None)
        return sorted(records, key=lambda record: record["id"])

    def documents(self, *arguments):
        """The documents by name."""
        return {d["ds"].get("name"): d for d in self.export(*arguments) if d["type"] == "Document"}

    def search(self, query, *arguments):
        return self.lines("search", "--json", "--limit", "0", query, *arguments)

    def status(self, *arguments):
        return json.loads(self("status", "--json", *arguments).stdout)

    def totals(self, *arguments):
        return json.loads(self("report", "--count", "--json", *arguments).stdout)

    def gaps(self, *arguments):
        """Causes by the item's own name."""
        listed = self.lines("report", "--json", *arguments)
        return {os.path.basename((gap["location"] or gap["path"]).split(" > ")[-1]): gap["cause"] for gap in listed}

    def dates(self):
        """When each document was last written, by id."""
        return {d["id"]: d["extractionDate"] for d in self.lines("export") if d["type"] == "Document"}

    def written_since(self, dates):
        """The names of the documents that were written after `dates` were taken."""
        documents = [d for d in self.lines("export") if d["type"] == "Document"]
        return sorted(d["ds"]["name"] for d in documents if dates.get(d["id"]) != d["extractionDate"])
