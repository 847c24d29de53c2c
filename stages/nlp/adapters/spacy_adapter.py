"""Runs spaCy's entity recogniser for ds. stages/nlp/helper.h describes the exchange."""

import functools
import importlib
import struct
import sys
from typing import Any

spacy: Any = importlib.import_module("spacy")

SIZES = ["sm", "md", "lg"]
UNUSED = ["tagger", "morphologizer", "parser", "senter", "attribute_ruler", "lemmatizer", "trainable_lemmatizer"]


def rank(name: str) -> tuple[int, str]:
    """A model of no such size was installed by hand, and so comes before them all."""
    size = name.rpartition("_")[2]
    return SIZES.index(size) if size in SIZES else len(SIZES), name


def find_models() -> dict[str, tuple[str, list[str]]]:
    """By language, the best model that has a recogniser, and the components that it can do without."""
    found = {}
    for name in sorted(spacy.util.get_installed_models(), key=rank):
        for path in spacy.util.get_package_path(name).glob("*/config.cfg"):
            config = spacy.util.load_config(path)
            if "ner" in config["nlp"]["pipeline"]:
                shares_vectors = "Listener" in str(config["components"]["ner"])
                found[config["nlp"]["lang"]] = name, UNUSED if shares_vectors else [*UNUSED, "tok2vec"]
    if "nb" in found:
        found["no"] = found["nb"]
    return found


models = find_models()


@functools.cache
def load(language: str) -> Any:
    name, unused = models[language]
    return spacy.load(name, exclude=unused)


def read_number() -> int:
    return int(struct.unpack(">I", sys.stdin.buffer.read(4))[0])


def main() -> None:
    answers, sys.stdout = sys.stdout, sys.stderr
    print("ready", *sorted(models), file=answers, flush=True)
    while language := sys.stdin.buffer.read(2).decode():
        texts = [sys.stdin.buffer.read(read_number()).decode() for _ in range(read_number())]
        nlp = load(language)
        with nlp.memory_zone():  # or the vocabulary grows with every new word
            for document in nlp.pipe(texts):
                print(*(f"{e.label_} {e.start_char} {e.end_char}" for e in document.ents), file=answers)
        answers.flush()


if __name__ == "__main__":
    main()
