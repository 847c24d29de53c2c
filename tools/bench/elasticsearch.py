"""Documents a second into one OpenSearch: `ds index`, reading included, against Datashare's three requests for each."""

import http.client
import json
import os
import random
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from harness import Bench
from real_documents import real_documents
from servers import OpenSearch


def write_files(folder: Path, count: int, manuals: list[Path]) -> None:
    chooser = random.Random(1)
    text = [word for manual in manuals for word in manual.read_text(errors="replace").split() if len(word) < 20]
    for number in range(count):
        start = chooser.randrange(len(text) - 400)
        (folder / f"{number}.txt").write_text(f"{number} " + " ".join(text[start : start + 400]))


def put_one_by_one(server: OpenSearch, index: str, documents: list[bytes]) -> float:
    """On as many threads as there are cores, each with its connection kept open. Returns the seconds taken."""
    cores = os.cpu_count() or 1
    named = [(f"/{index}/_doc/{json.loads(document)['id']}", document) for document in documents]

    def send(first: int) -> None:
        with closing(http.client.HTTPConnection(server.host, server.port)) as connection:
            for path, document in named[first::cores]:
                for method, query, body in (("GET", "?_source=path", None), ("HEAD", "", None), ("PUT", "", document)):
                    connection.request(method, path + query, body, {"Content-Type": "application/json"})
                    response = connection.getresponse()
                    answer = response.read()
                    if response.status != (201 if body else 404):
                        raise RuntimeError(f"{method} {path}: {answer!r}")

    start = time.monotonic()
    with ThreadPoolExecutor(cores) as pool:
        list(pool.map(send, range(cores)))
    return time.monotonic() - start


def run(bench: Bench) -> None:
    count = bench.scaled(20_000)
    files = bench.input(
        f"passages-{count}", lambda folder: write_files(folder, count, real_documents(bench, "second").txt)
    )
    documents = subprocess.check_output([bench.ds, "extract", files], stderr=subprocess.DEVNULL).splitlines()
    server = OpenSearch()
    server.java_options = "-Xms1g -Xmx1g"
    ours, theirs = [], []
    with server:
        # The first round only warms the server's compiler.
        for number in range(bench.rounds + 1):
            where = ["--stateDir", str(bench.fresh("state")), "--elasticsearchAddress", server.address]
            for project in (f"bulk-{number}", f"single-{number}"):
                bench.time([bench.ds, "project", "create", project, *where], rounds=1)
            ours.append(count / bench.time([bench.ds, "index", files, "-P", f"bulk-{number}", *where], rounds=1).wall)
            theirs.append(count / put_one_by_one(server, f"single-{number}", documents))
    bulk, single = statistics.median(ours[1:]), statistics.median(theirs[1:])
    bench.report("`ds index` of files of 400 words into OpenSearch", bulk, "documents a second")
    bench.report("A GET, a HEAD and a PUT for each of those documents", single, "documents a second")
    bench.report("`ds index` against those three requests", bulk / single, "times", least=3)
