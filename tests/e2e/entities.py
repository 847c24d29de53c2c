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
    if has_models and not (NLP_DIR / "spacy.unfinished").exists():
        return
    if not os.environ.get("CI") and not any(map(shutil.which, ("micromamba", "mamba", "conda"))):
        pytest.skip("spaCy cannot be fetched without micromamba, mamba or conda")
    ds("nlp", "fetch", "SPACY", "en", "fr")
