"""What the NLP tests share."""

import os
import shutil
from pathlib import Path

import pytest

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
NLP_DIR = Path(os.environ.get("DS_NLP_DIR", CACHE / "docsieve" / "nlp"))

ENGLISH = (
    "😀😀 Angela Merkel met the board of Microsoft in New York on 3 May 2019, and they talked for the whole day.\n"
    "The café 𝕏 was paid $5 million by Barack Obama, who had come from Chicago to see Angela Merkel again."
)
FRENCH = (
    "😀 Emmanuel Macron est allé à Marseille avec les dirigeants de Renault pour parler de la situation.\n"
    "Il a ensuite rencontré Anne Hidalgo près du Havre, où ils ont déjeuné ensemble avant de rentrer à Paris."
)
RUSSIAN = "Вчера вечером директор компании встретился с журналистами и рассказал им о новых планах на будущий год."

STAND_IN = """#!/usr/bin/python3
import os, re, socket, struct, sys, time
here = os.path.dirname(__file__)
if os.path.exists(here + "/prelude.py"): exec(open(here + "/prelude.py").read())
print("ready en", flush=True)
number = lambda: struct.unpack(">I", sys.stdin.buffer.read(4))[0]
while sys.stdin.buffer.read(2):
    for text in [sys.stdin.buffer.read(number()).decode() for _ in range(number())]:
        if "crash" in text or os.path.exists(here + "/broken"): raise MemoryError("no room")
        if "hang" in text: open("hanging", "w").close(); time.sleep(600)
        if "babble" in text: print("PER 5 999999999", flush=True)
        if "socket" in text: socket.socket()
        print(*(f"PER {m.start()} {m.end()}" for m in re.finditer("Angela Merkel", text)), flush=True)
"""


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Takes spaCy's place. The result is the folder of its program."""
    folder = tmp_path / "nlp/spacy/bin"
    folder.mkdir(parents=True)
    (folder / "python3").symlink_to("/usr/bin/python3")
    (folder / "python").write_text(STAND_IN)
    (folder / "python").chmod(0o755)
    monkeypatch.setenv("DS_NLP_DIR", str(tmp_path / "nlp"))
    return folder


def tag(ds, pipeline, *options, **run_options):
    return ds("stage", "run", "--stages", "ENQUEUEIDX,NLP", "--nlpPipeline", pipeline, *options, **run_options)


def tagged(ds, *options):
    return {name for name, document in ds.documents(*options).items() if document["nerTags"]}


def mentions(ds, *options):
    """(file name, category, offset, text) of each mention in a text, after checking that it is at its offset."""
    documents = {document["id"]: document for document in ds.export(*options)}
    found = []
    for entity in ds.lines("entities", "--all", "--json", *options):
        document = documents[entity["documentId"]]
        units = document["content"].encode("utf-16-le")
        for offset in entity["offsets"] if not entity["header"] else []:
            assert units.startswith(entity["mention"].encode("utf-16-le"), 2 * offset)
            found.append((document["ds"]["name"], entity["category"], offset, entity["mention"]))
    return sorted(found)


def fetch_spacy(ds):
    """Downloads it once. CI must run it; elsewhere a machine that cannot fetch it skips."""
    has_models = all(any(NLP_DIR.glob(f"spacy/conda-meta/spacy-model-{code}_core_*")) for code in ("en", "fr"))
    if has_models:
        return
    if not os.environ.get("CI") and not any(map(shutil.which, ("micromamba", "mamba", "conda"))):
        pytest.skip("spaCy cannot be fetched without micromamba, mamba or conda")
    ds("nlp", "fetch", "SPACY", "en", "fr")
