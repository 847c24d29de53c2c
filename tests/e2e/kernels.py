"""Wrappers under which the kernel seems to have fewer means of confinement."""

import subprocess

import pytest

MEANS = ["Landlock", "a namespace"]
MISSING_CALLS = {"a namespace": "landlock_create_ruleset", "neither": "landlock_create_ruleset,unshare"}


def kernel_with(means):
    if means == "a namespace" and subprocess.run(["unshare", "--user", "--mount", "true"]).returncode:
        pytest.skip("this machine allows no user namespace")
    calls = MISSING_CALLS.get(means)
    return (
        ["strace", "-f", "--seccomp-bpf", "-o/dev/null", f"-etrace={calls}", f"-einject={calls}:error=ENOSYS"]
        if calls
        else []
    )
