"""Run the commands that a page of the manual shows, as a reader would."""

import re
import shlex
import shutil
from pathlib import Path

from tests.engine.test_discovery import git
from tests.helpers import cli

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )


def commands(page):
    lines = (part.strip() for block in blocks(page, "sh") for part in re.split(r"\n|&&", block))
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("msmigrate ")]


def committed_project(folder):
    """A repository with the README's project, which is written for 1.10."""
    shutil.copytree(ROOT / "fixtures/segmenter", folder, dirs_exist_ok=True)
    for words in ("init -q", "add .", "commit -qm old"):
        git(folder, *words.split())
    return folder


def follow(lines, folder, runtime=None):
    """Each command's result. Those of `compare` need `runtime`, and are left out without it."""
    results = []
    for command, *words in lines:
        if command == "compare" and not runtime:
            continue
        given = (
            ["--old-python", runtime("1.10"), "--new-python", runtime("2.10")] if command == "compare" else []
        )
        done = cli(command, *given, *words, cwd=folder)
        assert done.returncode in (0, 1), (command, words, done.stdout, done.stderr)
        results.append((command, done))
    return results
