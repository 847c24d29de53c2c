"""The text that Apache Tika finds in files, from one JVM. Needs java and mvn."""

import hashlib
import os
import subprocess
from pathlib import Path

SOURCES = Path(__file__).parent / "tika"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "docsieve"


def tika_home() -> Path:
    """A folder for this version of Tika and of the program that drives it."""
    version = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(SOURCES.iterdir())))
    return CACHE / "tika" / version.hexdigest()[:12]


def tika_command(program: str, *options: str) -> list[str]:
    """Fetches and compiles what is missing, and gives the command that runs a program in tika/."""
    home = tika_home()
    class_path = f"{home}:{home}/jars/*"
    if not (home / "Extract.class").exists():
        fetch = ["dependency:copy-dependencies", f"-DoutputDirectory={home}/jars"]
        subprocess.run(["mvn", "--quiet", "--batch-mode", "--file", SOURCES / "pom.xml", *fetch], check=True)
        subprocess.run(["javac", "-proc:none", "-cp", class_path, "-d", home, *SOURCES.glob("*.java")], check=True)
    quiet = ["-Dslf4j.internal.verbosity=ERROR", "-Dlog4j2.statusLoggerLevel=OFF"]
    return ["java", *quiet, *options, "-cp", class_path, program]


def tika_texts(files: list[Path]) -> list[str]:
    """Results are kept by each file's bytes and extension, so a file is parsed only once."""
    folder = tika_home() / "texts"
    folder.mkdir(parents=True, exist_ok=True)
    outputs = [folder / hashlib.sha256(file.read_bytes() + os.fsencode(file.suffix)).hexdigest() for file in files]
    requests = "".join(
        f"{file.absolute().as_uri()} {output.as_uri()}\n"
        for file, output in zip(files, outputs, strict=True)
        if not output.exists()
    )
    if requests:
        subprocess.run(tika_command("Extract"), input=requests, text=True, check=True)
    return [output.read_text(encoding="utf-8") for output in outputs]
