"""ARTIFACT on every document, at 10,000 and 1,000,000. The full size makes millions of files and folders."""

from harness import Bench
from projects import Projects


def run(bench: Bench) -> None:
    Projects(bench).measure_artifacts("ARTIFACT")
