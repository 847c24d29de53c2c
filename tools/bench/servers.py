"""A real Redis and a real OpenSearch on free ports, for the benchmarks and the tests."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path
from typing import Self

OPENSEARCH = "2.19.1"
# The package would accept a newer JDK, on which it cannot start.
PACKAGES = [f"opensearch={OPENSEARCH}", "openjdk=21"]
PREFIX = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "docsieve" / f"opensearch-{OPENSEARCH}"
HOME = PREFIX / "libexec" / "opensearch"


class UnavailableError(Exception):
    """This machine cannot get the server."""


def free_port(host: str) -> int:
    with socket.socket() as probe:
        probe.bind((host, 0))
        return int(probe.getsockname()[1])


class Server:
    """Keeps its port and its data across `kill` and `start`. It dies with this process."""

    scheme: str

    def __init__(self, host: str = "127.0.0.1") -> None:
        self.host = host
        self.port = free_port(host)
        self.address = f"{self.scheme}://{host}:{self.port}"

    def command(self) -> list[str]:
        raise NotImplementedError

    def answers(self) -> bool:
        raise NotImplementedError

    def start(self) -> None:
        log = self.folder / "output"
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", *self.command()],
                cwd=self.folder,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        deadline = time.monotonic() + 300
        while not self.answers():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{self.address} did not start: {log.read_text()[-2000:]}")
            time.sleep(0.05)

    def kill(self) -> None:
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def __enter__(self) -> Self:
        self.folder = Path(tempfile.mkdtemp(prefix="docsieve-server-"))
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        shutil.rmtree(self.folder)


class Redis(Server):
    scheme = "redis"

    def __init__(self, host: str = "127.0.0.1", more_options: dict[str, str] | None = None) -> None:
        super().__init__(host)
        self.more_options = more_options or {}

    def command(self) -> list[str]:
        options = {"bind": self.host, "port": str(self.port), "save": "", "appendonly": "yes", "protected-mode": "no"}
        options |= self.more_options
        return ["redis-server", *(word for name, value in options.items() for word in (f"--{name}", value))]

    def ask(self, *words: str) -> str:
        command = ["redis-cli", "-h", self.host, "-p", str(self.port), *words]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()

    def answers(self) -> bool:
        return self.ask("PING") == "PONG"


def install_opensearch() -> None:
    if not (HOME / "bin").exists():
        command = ["micromamba", "create", "-q", "-y", "-p", str(PREFIX), "-c", "conda-forge", *PACKAGES]
        try:
            subprocess.run(command, check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            raise UnavailableError(f"OpenSearch comes from conda-forge, through micromamba: {error}") from error
    (HOME / "plugins").mkdir(exist_ok=True)


class OpenSearch(Server):
    scheme = "http"
    # For a quick start. A benchmark wants the optimising compiler instead.
    java_options = "-Xms512m -Xmx512m -XX:TieredStopAtLevel=1"

    def command(self) -> list[str]:
        install_opensearch()
        config = self.folder / "config"
        if not config.exists():
            shutil.copytree(HOME / "config", config)
            (self.folder / "logs").mkdir()
            options = config / "jvm.options"
            options.write_text(options.read_text().replace("logs/", f"{self.folder}/logs/"))
        settings = {
            "discovery.type": "single-node",
            "network.host": self.host,
            "http.port": self.port,
            "transport.host": "127.0.0.1",
            "transport.port": 0,
            "path.data": self.folder / "data",
            "path.logs": self.folder / "logs",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        environment = {"JAVA_HOME": PREFIX / "lib/jvm", "PATH_CONF": config, "JAVA_OPTS": self.java_options}
        command = ["env", *(f"OPENSEARCH_{name}={value}" for name, value in environment.items())]
        command += [str(HOME / "bin/opensearch"), *(f"-E{name}={value}" for name, value in settings.items())]
        # It refuses to run as root. In a user namespace it has another name, and can still read root's cache.
        return ["unshare", "--map-user=65534", "--map-group=65534", *command] if os.geteuid() == 0 else command

    def answers(self) -> bool:
        try:
            with urllib.request.urlopen(f"{self.address}/_cluster/health?wait_for_status=yellow", timeout=60):
                return True
        except OSError:
            return False
