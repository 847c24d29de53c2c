"""`ds push` into one OpenSearch, at 10,000 and 1,000,000 documents."""

import urllib.request

from harness import Bench
from projects import Projects
from servers import OpenSearch


def run(bench: Bench) -> None:
    projects, server = Projects(bench), OpenSearch()
    server.java_options = "-Xms1g -Xmx1g"
    with server:
        push = [str(bench.ds), "push", "--elasticsearchAddress", server.address]
        # The first push only warms the server's compiler.
        small = projects.both[0]
        bench.time([*push, *small.address], rounds=1)
        urllib.request.urlopen(urllib.request.Request(f"{server.address}/{small.name}", method="DELETE")).close()
        projects.measure("`ds push`", lambda _: push)
