"""Minimal Debian 12 systems in folders, and commands inside them."""

import shutil
import subprocess

SUITE = "bookworm"
USER = "reporter"
ENVIRONMENT = {"PATH": "/usr/local/bin:/usr/bin:/usr/sbin", "LANG": "C.UTF-8", "DEBIAN_FRONTEND": "noninteractive"}


def output_of(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, **options)
    assert result.returncode == 0, f"{command}: exit {result.returncode}\n{result.stdout[-3000:]}\n{result.stderr}"
    return result.stdout


def mirror_of_host():
    mirrors = output_of("apt-get", "indextargets", "--format", "$(REPO_URI)", f"Codename: {SUITE}", "Origin: Debian")
    assert mirrors, f"apt knows no mirror of {SUITE}; run `apt-get update`, or give --mirror"
    return mirrors.split()[0]


def bootstrap(folder, mirror, downloads):
    unfinished = folder.with_suffix(".part")
    shutil.rmtree(unfinished, ignore_errors=True)
    output_of("debootstrap", "--variant=minbase", f"--cache-dir={downloads}", SUITE, unfinished, mirror)
    unfinished.rename(folder)


class Root:
    """A copy of a bootstrapped system, with a user who is not root. It has no network until `connect`."""

    def __init__(self, base, folder):
        output_of("cp", "--archive", base, folder)
        self.folder = folder
        self.home = folder / "home" / USER
        self.downloads = None
        (folder / "etc/dpkg/dpkg.cfg.d/unsynced").write_text("force-unsafe-io\n")
        self.as_root(f"useradd --create-home --shell /bin/bash {USER}")

    def connect(self, downloads):
        """Lets apt reach the mirror as the host's does, and keep its packages in `downloads`."""
        self.downloads = downloads
        for name in ("etc/hosts", "etc/resolv.conf"):
            shutil.copyfile(f"/{name}", self.folder / name)
        settings = output_of("apt-config", "dump", "--no-empty", "Acquire").splitlines(keepends=True)
        wanted = [line for line in settings if "::Proxy" in line or "::Check-" in line]
        (self.folder / "etc/apt/apt.conf.d/host").write_text("".join(wanted))

    def disconnect(self):
        self.downloads = None

    def run(self, *command):
        # The mounts and the processes end with the namespaces.
        namespaces = ["--mount", "--pid", "--kill-child", *([] if self.downloads else ["--net"])]
        mounts = "mount -t proc proc proc"
        if self.downloads:
            mounts += ' && mount --bind "$0" var/cache/apt/archives'
        script = ["sh", "-c", f'{mounts} && chroot . "$@"', self.downloads or "sh"]
        return output_of("unshare", *namespaces, *script, *command, cwd=self.folder, env=ENVIRONMENT)

    def as_root(self, script):
        return self.run("bash", "-ec", script)

    def as_user(self, script):
        return self.run("runuser", "--login", USER, "--command", f"set -e -o pipefail; {script}")

    def give_user(self, files):
        for name, content in files.items():
            (self.home / name).parent.mkdir(parents=True, exist_ok=True)
            (self.home / name).write_bytes(content)
        self.as_root(f"chown -R {USER}: /home/{USER}")
