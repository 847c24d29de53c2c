"""Kills `ds`, its workers or both in the middle of every stage, and compares what it then makes with a clean run.

/usr/bin/python3 tests/e2e/campaign.py --kills 1000 --seed 1
"""

import argparse
import collections
import contextlib
import itertools
import os
import random
import re
import shutil
import signal
import sys
import tempfile
from pathlib import Path

from backends import ask, on_redis, servers
from outcomes import as_set, differences, outcome, write_leak
from preloads import has_paused, preload, with_preloaded_workers
from programs import Ds, workers_of

# Each stage's share of the kills. OCR is INDEX in a run that has nothing else left to do.
SHARES = {
    "SCAN": 6,
    "DEDUPLICATE": 6,
    "INDEX": 30,
    "OCR": 10,
    "SCANIDX": 7,
    "ENQUEUEIDX": 7,
    "CATEGORIZE": 7,
    "NLP": 9,
    "ARTIFACT": 13,
    "push": 5,
}
WITH_WORKERS = {"INDEX", "OCR", "ARTIFACT"}
VICTIMS = ["supervisor", "workers", "both"]
# Five kills at one place would rightly make it a gap.
MOST_WORKER_KILLS_A_RUN = 3


class Command:
    def __init__(self, stages, *options, kills, ocr_only=False):
        self.arguments = ["push", *options] if stages == "push" else ["stage", "run", "--stages", stages, *options]
        self.stages = ["OCR"] if ocr_only else stages.split(",")
        self.kills = kills
        self.steps = {}


class Site:
    """One pairing of backends, and two ways to take the leak through every stage on it."""

    def __init__(self, folder, redis=None, opensearch=None, push_to=None):
        self.name = f"{'Redis' if redis else 'LMDB'} + {'OpenSearch' if opensearch else 'embedded'}"
        self.redis, self.opensearch, self.push_to = redis, opensearch, push_to
        self.ds, self.artifacts = Ds(folder / "state"), folder / "artifacts"
        self.jobs = on_redis(redis.address) if redis else []
        self.index = ["--elasticsearchAddress", opensearch.address] if opensearch else []
        both = [*self.jobs, *self.index, "--shards", 1 if opensearch else 2]
        data = ["--dataDir", folder / "leak"]
        email, cache = ["--nlpPipeline", "EMAIL"], ["--artifactDir", self.artifacts]
        overlapping = "SCAN,SCANIDX,DEDUPLICATE,INDEX,CATEGORIZE,NLP,ARTIFACT"
        self.plans = {
            "together": [Command(overlapping, *both, *data, *email, *cache, kills=24)],
            "in turn": [
                Command("SCAN,DEDUPLICATE,INDEX", *both, *data, *cache, "--artifacts", "raw", "-o", "false", kills=10),
                Command("INDEX", *both, kills=6, ocr_only=True),
                Command("SCANIDX", *both, "--reportName", "fresh", "--scrollSize", 10, kills=2),
                Command("ENQUEUEIDX,CATEGORIZE,NLP", *both, *email, kills=6),
                Command("ENQUEUEIDX,ARTIFACT", *both, *cache, "--searchQuery", "extractionLevel:0", kills=6),
            ],
        }
        if push_to:
            self.target = ["--elasticsearchAddress", push_to.address]
            self.plans["in turn"].append(Command("push", *self.jobs, *self.target, "--shards", 1, kills=6))

    def empty(self):
        for folder in (self.ds.state, self.artifacts):
            shutil.rmtree(folder, ignore_errors=True)
        if self.redis:
            self.redis.ask("FLUSHALL")
        if self.opensearch or self.push_to:
            ask(self.opensearch or self.push_to, "DELETE", "/_all")

    def prepare(self, command):
        """INDEX fills the category, so CATEGORIZE has something to write only where that is taken away again."""
        if self.opensearch and command.stages[:2] == ["ENQUEUEIDX", "CATEGORIZE"]:
            body = {"script": "ctx._source.remove('contentTypeCategory')", "query": {"term": {"type": "Document"}}}
            ask(self.opensearch, "POST", "/_refresh")
            assert ask(self.opensearch, "POST", "/_all/_update_by_query?refresh", body)["updated"]

    def outcome(self, plan):
        found = outcome(self.ds, self.jobs, self.index, self.artifacts)
        if self.opensearch:
            query = {"query": {"exists": {"field": "contentTypeCategory"}}}
            found["categories"] = [str(ask(self.opensearch, "POST", "/_count", query)["count"])]
        if plan[-1].stages == ["push"]:
            found["pushed"] = as_set(self.ds.export(*self.target))
            found["pushed entities"] = as_set(self.ds.lines("entities", "--all", "--json", *self.target))
        return found


class Campaign:
    def __init__(self, folder, seed, scale=1):
        write_leak(folder / "leak", scale)
        self.program = with_preloaded_workers(folder / "programs", "hurry")
        self.chance = random.Random(seed)
        self.kills = []  # (site, stage, victim)
        self.rounds = 0
        self.failures = []
        self.clean = {}

    def run_clean(self, site, plan):
        """Also learns how many steps each stage takes."""
        site.empty()
        for command in plan:
            site.prepare(command)
            run = site.ds(*command.arguments, env=preload("pause"))
            command.steps = {stage: int(count) for stage, count in re.findall(r"^steps (\w+) (\d+)$", run.stderr, re.M)}
        return site.outcome(plan)

    def strike(self, site, process, stage, victim):
        """The process is stopped, and so alive. Returns whether it still is."""
        workers = workers_of(process) if victim != "supervisor" else []
        for worker in workers:
            os.kill(worker, signal.SIGKILL)
        survives = victim == "workers"
        if workers or not survives:
            self.kills.append((site.name, stage, victim if workers else "supervisor"))
        os.kill(process.pid, signal.SIGCONT if survives else signal.SIGKILL)
        return survives

    def attempt(self, site, command, fatal):
        """Runs the command with pauses in the stage that is furthest behind its share. Returns whether it finished."""
        counts = collections.Counter(stage for _, stage, _ in self.kills)
        stage = min(command.stages, key=lambda name: (counts[name] + 3 * self.chance.random()) / SHARES[name])
        counted = "INDEX" if stage == "OCR" else stage
        victims = ["workers"] * self.chance.randint(0, MOST_WORKER_KILLS_A_RUN) if stage in WITH_WORKERS else []
        victims += [self.chance.choice(["supervisor", "both"])] if fatal else []
        # A repeated command has less to do, so early steps are favoured.
        steps = sorted({1 + int(command.steps[counted] * self.chance.random() ** 2) for _ in victims})
        pauses = {"PAUSE_STAGE": counted, "PAUSE_STEPS": " ".join(map(str, steps))}
        threads = ["--parallelism", self.chance.choice([1, 2, 3])] if stage != "push" else []
        with tempfile.TemporaryFile() as log:
            process = site.ds.start(
                *command.arguments, *threads, program=self.program, env=preload("pause", "hurry") | pauses, stderr=log
            )
            for victim in victims[len(victims) - len(steps) :]:
                if not has_paused(process):
                    break
                if not self.strike(site, process, stage, victim):
                    process.communicate()
                    return False
            process.communicate(timeout=600)
            log.seek(0)
            assert process.returncode == 0, f"{command.stages} exited {process.returncode}: {log.read()}"
        return True

    def play_round(self, site, name):
        plan = site.plans[name]
        if (site, name) not in self.clean:
            self.clean[site, name] = self.run_clean(site, plan)
        site.empty()
        try:
            for command in plan:
                site.prepare(command)
                enough = len(self.kills) + command.kills
                while not self.attempt(site, command, fatal=len(self.kills) < enough):
                    pass
            problem = differences(site.outcome(plan), self.clean[site, name])
        except AssertionError as error:
            problem = str(error)
        finally:
            site.ds.kill_started()
        self.rounds += 1
        if problem:
            self.failures.append(f"round {self.rounds}, {site.name}, stages {name}:\n{problem}")

    def play(self, sites, kills):
        """Yields after each round. Every site gets each of its plans at least once."""
        turns = [(site, name) for name in sites[0].plans for site in sites]
        for site, name in itertools.cycle(turns):
            if len(self.kills) >= kills and self.rounds >= len(turns):
                return
            self.play_round(site, name)
            yield

    def play_until_each_stage_is_hit(self, sites):
        """The short campaign of the tests."""
        wanted = {stage for site in sites for plan in site.plans.values() for step in plan for stage in step.stages}
        for _ in self.play(sites, kills=500):
            assert not self.failures, self.failures[0]
            if self.rounds >= 2 * len(sites) and wanted == {stage for _, stage, _ in self.kills}:
                return
        raise AssertionError(f"a stage was never hit:\n{self.table()}")

    def table(self):
        sites = list(dict.fromkeys(site for site, _, _ in self.kills))
        rows = [["Stage", *sites, *VICTIMS, "all"], ["---"] * (len(sites) + len(VICTIMS) + 2)]
        for stage in [*SHARES, "all"]:
            kills = [kill for kill in self.kills if stage in (kill[1], "all")]
            rows.append([stage, *(sum(column in kill for kill in kills) for column in sites + VICTIMS), len(kills)])
        return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=1000, help="it ends with the round that reaches this many")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scale", type=int, default=5, help="of the leak; each step is about 65 documents")
    parser.add_argument("--without-opensearch", action="store_true")
    options = parser.parse_args()
    # A kill keeps the page cache, so a disk would add only waiting.
    tempfile.tempdir = "/dev/shm"
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        redis = stack.enter_context(servers.Redis())
        opensearch = None if options.without_opensearch else stack.enter_context(servers.OpenSearch())
        sites = [Site(folder, jobs, push_to=opensearch) for jobs in (None, redis)]
        sites += [Site(folder, jobs, opensearch) for jobs in (None, redis) if opensearch]
        campaign, shown = Campaign(folder, options.seed, options.scale), 0
        for _ in campaign.play(sites, options.kills):
            progress = f"round {campaign.rounds}: {len(campaign.kills)} kills"
            print(*campaign.failures[shown:], progress, sep="\n", file=sys.stderr)
            shown = len(campaign.failures)
    print(campaign.table())
    print(f"\n{campaign.rounds} rounds, of which {shown} differed from a clean run.")
    return bool(shown)


if __name__ == "__main__":
    sys.exit(main())
