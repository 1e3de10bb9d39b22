import os
import subprocess
import sys
import textwrap

import pytest


class Repo:
    """A user's repository."""

    def __init__(self, path):
        self.path = path
        self.git("init", "--quiet", "--initial-branch=main")

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        alone = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull}
        command = ["git", *identity, *arguments]
        return subprocess.run(
            command, cwd=self.path, env=alone, check=True, capture_output=True, text=True
        ).stdout.strip()

    def commit(self, message, files=(), *, append=False):
        for name, text in dict(files).items():
            (path := self.path / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text((path.read_text() if append else "") + textwrap.dedent(text))
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")

    def start(self, branch, at):
        self.git("switch", "--quiet", "--create", branch, at)

    def contents(self):
        return {path: path.read_bytes() for path in self.path.rglob("*") if path.is_file()}


@pytest.fixture(scope="session")
def new_repo(tmp_path_factory):
    return lambda: Repo(tmp_path_factory.mktemp("a repo"))


@pytest.fixture(scope="session")
def verify(tmp_path_factory):
    """Runs the real command in a new folder, with a cache of its own."""
    from scalecheck.backends import local
    from scalecheck.model.settings import Settings

    fixed = [f"--kubernetes-bin={local.find_programs(Settings())}", "--repeats=1", "--jobs=1"]
    cache = tmp_path_factory.mktemp("the cache")

    def run(*arguments, **variables):
        folder = tmp_path_factory.mktemp("cwd")
        done = subprocess.run(
            [sys.executable, "-m", "scalecheck.cli", "verify", *map(str, arguments), *fixed],
            cwd=folder,
            env=os.environ | {"SCALECHECK_CACHE": str(cache)} | variables,
            capture_output=True,
            text=True,
            timeout=600,
        )
        done.folder = folder
        return done

    return run
