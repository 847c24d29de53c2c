"""The real libraries. spaCy is fetched on demand; the others are skipped until `ds nlp fetch` has brought them."""

import itertools
import re
import subprocess
from pathlib import Path

import pytest
from entities import ENGLISH, FRENCH, NLP_DIR, RUSSIAN, fetch_spacy, mentions, tag
from kernels import kernel_with

pytestmark = pytest.mark.once

CATEGORIES = {"PER": "PERSON", "ORG": "ORGANIZATION", "LOC": "LOCATION", "GPE": "LOCATION", "FAC": "LOCATION"}
CATEGORIES |= {name: name for name in ("PERSON", "ORGANIZATION", "LOCATION", "DATE", "MONEY")}


def called_directly(nlp_dir, pipeline, folder):
    command = [Path(__file__).parent / "direct/run", nlp_dir, pipeline, folder.name, folder]
    rows = [line.split("\t") for line in subprocess.check_output(command, text=True).splitlines()]
    return [
        (name, CATEGORIES[label.upper()], int(offset), text)
        for name, label, offset, text in rows
        if label.upper() in CATEGORIES
    ]


def compare(ds, data, pipeline, texts, nlp_dir=NLP_DIR):
    for language, text in texts.items():
        (data / language).mkdir()
        (data / language / f"{language}.txt").write_text(text)
        (data / language / f"{language}-swapped.txt").write_text("\n".join(reversed(text.split("\n"))))
    ds("index", data)
    tag(ds, pipeline, "--nlpDir", nlp_dir, "--parallelism", "1")
    found = mentions(ds)
    assert ("en.txt", "PERSON", 5, "Angela Merkel") in found
    assert found == sorted(row for language in texts for row in called_directly(nlp_dir, pipeline, data / language))
    stages = ["--stages", "SCAN,INDEX,NLP", "--nlpPipeline", pipeline, "--nlpDir", nlp_dir, "--parallelism", "1"]
    ds("index", data / "en", "-P", "other", *stages, wrapper=kernel_with("a namespace"))
    assert mentions(ds, "-P", "other") == [row for row in found if row[0].startswith("en")]
    return found


def test_spacy_gives_what_it_gives_when_called_directly(ds, data):
    fetch_spacy(ds)
    assert ("fr.txt", "PERSON", 3, "Emmanuel Macron") in compare(ds, data, "SPACY", {"en": ENGLISH, "fr": FRENCH})


TRAIN_AND_INSTALL = """
import pathlib, sys, sysconfig
import spacy
from spacy.training import Example
name, text = sys.argv[1:]
nlp = spacy.blank("ru")
nlp.add_pipe("tok2vec")
shared = {"@architectures": "spacy.Tok2VecListener.v1", "width": 96}
model = {**nlp.get_factory_meta("ner").default_config["model"], "tok2vec": shared}
nlp.add_pipe("ner", config={"model": model})
example = Example.from_dict(nlp.make_doc(text), {"entities": [(14, 22, "PER")]})
spacy.util.fix_random_seed(0)
nlp.initialize(lambda: [example])
for _ in range(40):
    nlp.update([example])
site = pathlib.Path(sysconfig.get_path("purelib"))
package, record = site / name, site / f"{name}-0.0.0.dist-info"
package.mkdir()
record.mkdir()
nlp.meta["name"] = name[3:]
nlp.to_disk(package / f"{name}-0.0.0")
(package / "meta.json").write_bytes((package / f"{name}-0.0.0/meta.json").read_bytes())
loader = "import spacy\\nload = lambda **options: spacy.util.load_model_from_init_py(__file__, **options)"
(package / "__init__.py").write_text(loader)
(record / "METADATA").write_text(f"Name: {name}\\nVersion: 0.0.0\\n")
(record / "entry_points.txt").write_text(f"[spacy_models]\\n{name} = {name}\\n")
"""


@pytest.mark.parametrize("name", ["ru_core_news_md", "ru_own"])
def test_a_spacy_model_that_was_installed_by_hand_is_used(ds, data, tmp_path, name):
    fetch_spacy(ds)
    folder = tmp_path / "nlp/spacy"
    venv = [NLP_DIR / "spacy/bin/python", "-m", "venv", "--system-site-packages", "--without-pip", folder]
    subprocess.run(venv, check=True)
    (folder / "base").symlink_to(NLP_DIR / "spacy")
    subprocess.run([folder / "bin/python", "-c", TRAIN_AND_INSTALL, name, RUSSIAN], check=True)
    (data / "ru.txt").write_text(RUSSIAN)
    ds("index", data)
    tag(ds, "SPACY", "--nlpDir", folder.parent)
    assert mentions(ds) == [("ru.txt", "PERSON", 14, "директор")]


@pytest.mark.skipif(not any(NLP_DIR.glob("corenlp/jars/*french*")), reason="needs `ds nlp fetch CORENLP en fr`")
def test_corenlp_gives_what_it_gives_when_called_directly(ds, data):
    assert ("fr.txt", "PERSON", 3, "Emmanuel Macron") in compare(ds, data, "CORENLP", {"en": ENGLISH, "fr": FRENCH})


@pytest.mark.skipif(not any(NLP_DIR.glob("corenlp/jars/*italian*")), reason="needs `ds nlp fetch CORENLP it`")
def test_offsets_survive_a_tokenizer_that_squeezes_spaces(ds, data):
    (data / "it.txt").write_text(
        "Verbale   della riunione | § 3\n\n\n   😀 Ieri  Mario Draghi è andato alla Fiat di Torino.\n \n"
        "Dopo la visita agli stabilimenti della città,   è tornato a Roma"
    )
    ds("index", data)
    tag(ds, "CORENLP")
    assert {"Mario Draghi", "Torino", "Roma"} <= {mention[3] for mention in mentions(ds)}


def train_name_finder(folder):
    people = ["Angela Merkel", "Barack Obama", "Jane Doe", "Omar Haddad", "Li Wei"]
    frames = [
        "😀😀 {} met the board of Microsoft in New York on 3 May 2019 , and they talked for the whole day .",
        "The café was paid $ 5 million by {} , who had come from Chicago .",
        "They went to see {} again .",
    ]
    lines = [frame.format(f"<START:person> {name} <END>") for name, frame in itertools.product(people, frames)]
    (folder / "train.txt").write_text("\n\n".join(lines * 10))
    trainer = ["java", "-cp", f"{folder}/jars/*", "opennlp.tools.cmdline.CLI", "TokenNameFinderTrainer", "-lang", "en"]
    options = ["-model", "en-ner-person.bin", "-data", "train.txt", "-encoding", "UTF-8"]
    subprocess.run([*trainer, *options], cwd=folder, check=True, capture_output=True)


@pytest.mark.skipif(not (NLP_DIR / "opennlp/jars").exists(), reason="needs `ds nlp fetch OPENNLP`")
def test_opennlp_gives_what_it_gives_when_called_directly(ds, data, tmp_path):
    folder = tmp_path / "nlp/opennlp"
    folder.mkdir(parents=True)
    (folder / "jars").symlink_to(NLP_DIR / "opennlp/jars")
    without_model = ds(
        "stage", "run", "--stages", "SCANIDX,NLP", "--nlpPipeline", "OPENNLP", "--nlpDir", folder.parent, check=False
    )
    assert without_model.returncode == 1 and "en-ner-person.bin" in without_model.stderr
    train_name_finder(folder)
    compare(ds, data, "OPENNLP", {"en": ENGLISH}, folder.parent)
    (folder / "en-ner-other.bin").symlink_to("en-ner-person.bin")
    assert re.search(r"(?im)opennlp[^,\n]* en$", ds("doctor", "--nlpDir", folder.parent, check=False).stdout)
