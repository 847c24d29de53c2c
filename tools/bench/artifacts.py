"""ARTIFACT on every document, at 10,000 and 1,000,000. The full size needs 30 GB and 7 million inodes."""

from harness import Bench
from projects import Projects


def run(bench: Bench) -> None:
    projects = Projects(bench)
    projects.measure_artifacts("ARTIFACT")
    projects.measure_artifacts("ARTIFACT again, with nothing to do")
    projects.measure("`ds project delete`", lambda project: [bench.ds, "project", "delete", project.name, "--yes"])
