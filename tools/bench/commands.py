"""The commands that work on an indexed project, at 10,000 and 1,000,000 documents. ARTIFACT gets the same thousand
documents of each; `artifacts` times it on all, and `push` times that command."""

import json
import subprocess

from harness import Bench, Command
from projects import SAMPLE, Project, Projects

SHORT_ID = 12  # digits, as `ds search` prints it


def get_command(bench: Bench, project: Project, digits: int | None) -> Command:
    """For a message of the largest mailbox."""
    query = "path:rest AND type:email AND level:1"
    search: Command = [bench.ds, "search", query, "--json", "--limit", "1", *project.address]
    return [bench.ds, "get", json.loads(subprocess.check_output(search, stderr=subprocess.DEVNULL))["id"][:digits]]


def run(bench: Bench) -> None:
    projects, ds = Projects(bench), bench.ds
    projects.measure("`ds status`", lambda _: [ds, "status"], constant=True, rounds=9)
    projects.measure("`ds get`", lambda project: get_command(bench, project, None), constant=True, rounds=9)
    projects.measure(
        "`ds get`, short id", lambda project: get_command(bench, project, SHORT_ID), constant=True, rounds=9
    )
    projects.measure("`ds report`", lambda _: [ds, "report"])
    projects.measure("`ds export`", lambda _: [ds, "export"])
    projects.measure("`ds-store dump`", lambda _: [bench.build / "ds-store", "dump"])
    projects.measure_stages("SCANIDX", "SCANIDX")
    projects.measure_stages("NLP with EMAIL", "NLP", "--nlpPipeline", "EMAIL")
    projects.measure_stages("ENQUEUEIDX", "ENQUEUEIDX", "--searchQuery", "*")
    projects.measure_stages("ENQUEUEIDX and CATEGORIZE", "ENQUEUEIDX,CATEGORIZE")
    projects.measure_artifacts("ARTIFACT on a thousand", "--searchQuery", f"path:{SAMPLE}", constant=True)
