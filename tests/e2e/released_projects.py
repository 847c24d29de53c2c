"""Projects that each release stored, which every later one must open whole.

With a release's programs in build/, this adds its project to released/, and keeps your host's name out of it:

    unshare --map-root-user --uts sh -c 'hostname localhost && /usr/bin/python3 tests/e2e/released_projects.py'
"""

import json
import os
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from programs import Ds, wait_until
from samples import mail, mbox, pdf, scan, zip_of

FOLDER = Path(__file__).parent / "released"
# Paths are stored absolute. These are right wherever the project is unpacked, for a program that starts there.
LEAK = "/proc/self/cwd/leak"
ARTIFACTS = "/proc/self/cwd/artifacts"
PASSWORD = "sesame"
QUERIES = ["harbour", '"nominee director"', "ledg*", "договор", "from:sender", "contentType:application/pdf"]
MAKE_ARTIFACTS = ["stage", "run", "--stages", "ENQUEUEIDX,ARTIFACT", "--searchQuery", "*", "--artifactDir", ARTIFACTS]


class Project(Ds):
    """Runs the programs in the folder that holds leak/, state/ and artifacts/."""

    def __init__(self, folder):
        super().__init__(folder / "state")
        self.folder = folder

    def start(self, *arguments, **options):
        return super().start(*arguments, cwd=self.folder, **options)

    def answers(self):
        return {
            "export": sorted(self.lines("export"), key=lambda record: record["id"]),
            "hits": {query: sorted(hit["id"] for hit in self.search(query, "--all")) for query in QUERIES},
            "entities": sorted(self.lines("entities", "--json"), key=lambda entity: entity["mention"]),
            "gaps": self.gaps(),
            "queued": self.status()["queued"],
        }

    def finish(self):
        """Does the work that was left, opens what was locked, and gives each document's name, state and words."""
        (self.folder / "passwords").write_text(PASSWORD)
        self("index", LEAK, "--passwordFile", "passwords")
        documents = [record for record in self.export() if record["type"] == "Document"]
        return {d["id"]: [d["ds"]["name"], d["ds"]["state"], d["content"].split()] for d in documents}


def store_finished_work(project):
    leak = project.folder / "leak"
    attachments = {"deed.pdf": pdf("deed of trust"), "page.png": scan("Nominee director")}
    files = {
        "minutes.txt": b"The harbour ledger went to clerk@example.org",
        "minutes copy.txt": b"The harbour ledger went to clerk@example.org",
        os.fsdecode(b"caf\xe9.txt"): "Договор подписан в гавани".encode(),
        "post.zip": zip_of({"inbox/letter.eml": mail("Deed", "Ask trustee@example.org", attachments)}),
        "unknown.bin": bytes(range(256)),
    }
    leak.mkdir()
    for name, content in files.items():
        (leak / name).write_bytes(content)
    locking = ["7z", "a", f"-p{PASSWORD}", "-sihidden.txt", leak / "locked.7z"]
    subprocess.run(locking, input=b"bearer shares", check=True, capture_output=True)
    project("index", LEAK, "--stages", "SCAN,INDEX,NLP", "--nlpPipeline", "EMAIL")
    project(*MAKE_ARTIFACTS)


def store_unfinished_work(project):
    """Kills a run in the middle of a mailbox, with a picture waiting for OCR and a file not yet begun."""
    leak = project.folder / "leak"
    attachments = {1: {"stamp.png": scan("Signed in Panama")}, 3: {"slow.txt": b"slow"}, 6: {"stuck.txt": b"stuck"}}
    (leak / "box.mbox").write_bytes(mbox(mail(f"Mail {n}", f"harbour {n}", attachments.get(n)) for n in range(9)))
    run = project.start("index", LEAK, "--parallelism", "1", env={"DS_WORKER_FAULT": "slow:slow.txt,hang:stuck.txt"})
    wait_until(lambda: project.status()["containers"])
    project.kill(run)
    (leak / "waiting.txt").write_text("still in the queue")
    project("stage", "run", "--stages", "SCAN", "--dataDir", LEAK)


def without_owner(entry):
    entry.uid = entry.gid = entry.mtime = 0
    entry.uname = entry.gname = ""
    return entry


def main():
    with tempfile.TemporaryDirectory() as scratch:
        project = Project(Path(scratch) / "project")
        project.folder.mkdir()
        store_finished_work(project)
        store_unfinished_work(project)
        # Asked of a copy, since even reading empties the index's logs.
        copy = Project(shutil.copytree(project.folder, Path(scratch) / "copy"))
        expected = {"answers": copy.answers(), "finished": copy.finish()}
        (project.folder / "expected.json").write_text(json.dumps(expected))
        version = project("--version").stdout.split()[-1]
        with tarfile.open(FOLDER / f"{version}.tar.xz", "x:xz") as archive:
            archive.add(project.folder, ".", filter=without_owner)


if __name__ == "__main__":
    main()
