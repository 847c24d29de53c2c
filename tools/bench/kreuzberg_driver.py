"""Kreuzberg, answering the same requests as tika/Pipeline.java. It runs in Kreuzberg's own environment.

There is a process a core, since its PDF library takes one file at a time in each process.
"""

import json
import multiprocessing
import os
import sys
from pathlib import Path
from typing import Any

import kreuzberg

CONFIG = kreuzberg.ExtractionConfig(
    use_cache=False,
    enable_quality_processing=False,
    language_detection=kreuzberg.LanguageDetectionConfig(enabled=True),
)


def texts_of(result: Any) -> list[str]:
    children = result.children or []
    return [result.content, *(text for child in children for text in texts_of(child["result"]))]


def lines_of(file: Path) -> str:
    try:
        texts = texts_of(kreuzberg.extract_file_sync(file, config=CONFIG))
    except BaseException as problem:  # a panic in its Rust code is no Exception, and would hang the pool
        print(f"Kreuzberg could not read {file}: {problem}", file=sys.stderr)
        texts = []
    return "".join(json.dumps({"path": str(file), "content": text}) + "\n" for text in texts)


def main() -> None:
    with multiprocessing.get_context("spawn").Pool(len(os.sched_getaffinity(0))) as pool:
        for request in sys.stdin:
            source, output = map(Path, request.rstrip("\n").split("\t"))
            files = [path for path in (source, *source.rglob("*")) if path.is_file()]
            with output.open("w") as lines:
                lines.writelines(pool.imap_unordered(lines_of, files))
            print("done", flush=True)


if __name__ == "__main__":
    main()
