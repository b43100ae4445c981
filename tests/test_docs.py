"""The manual agrees with the product."""

import json
import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.helpers import cli
from tests.manual import ROOT, blocks, commands, committed_project, follow

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
GUIDES = ("upgrading.md", "upgrading.zh-CN.md")


def test_the_rule_reference_is_current():
    generated = cli("rules", "--format", "markdown", cwd=ROOT).stdout
    assert (ROOT / "docs/rules.md").read_text(encoding="utf-8") == generated


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", prose_of(page))
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), (name, anchor)


def test_the_chinese_guide_shows_what_the_english_one_does():
    english, chinese = (ROOT / "docs" / name for name in GUIDES)
    for language in ("sh", "python"):
        assert blocks(chinese, language) == blocks(english, language) != []
    quoted = [set(re.findall(r"`([^`\n]+)`", prose_of(page))) for page in (english, chinese)]
    assert quoted[0] <= quoted[1]


def test_the_guide_leads_to_a_verified_upgrade(tmp_path):
    results = dict(follow(commands(ROOT / "docs/upgrading.md"), committed_project(tmp_path)))
    assert (tmp_path / "report.html").exists()
    assert "requirements.txt" in results["upgrade"].stdout
    assert results["verify"].returncode == 0
    assert cli("check", "train.py", *tmp_path.glob("src/*.py"), cwd=tmp_path).returncode == 0


def test_the_guide_leads_to_the_same_numbers(tmp_path, runtime):
    results = dict(follow(commands(ROOT / "docs/upgrading.md"), committed_project(tmp_path), runtime))
    assert results["compare"].returncode == 0, results["compare"].stdout


@pytest.mark.parametrize("name", ["ci.md", "report.md", "verify.md"])
def test_the_other_guides_commands(name, tmp_path):
    lines = commands(ROOT / "docs" / name)
    lines.sort(key=lambda words: "--baseline" in words)
    assert follow(lines, committed_project(tmp_path))


@pytest.mark.parametrize("page", sorted(ROOT.glob("README*.md")), ids=lambda page: page.name)
def test_the_readmes_examples(page, tmp_path):
    """`compare` needs real releases, and has its own tests."""
    shutil.copytree(ROOT / "fixtures/segmenter", tmp_path / "fixtures/segmenter")
    shutil.copytree(ROOT / "fixtures/segmenter/src", tmp_path / "src")
    first, *others = commands(page)
    patch = cli(*first, cwd=tmp_path).stdout.splitlines()
    (shown,) = blocks(page, "diff")
    assert [line for line in shown.splitlines() if line not in patch] == []
    assert others
    for arguments in others:
        if arguments[0] != "compare":
            done = cli(*arguments, cwd=tmp_path)
            assert done.returncode in (0, 1), done.stderr


def test_the_readmes_project_ends_clean_but_for_its_requirements():
    done = cli("upgrade", "fixtures/segmenter", "--from", "1.10", "--diff", "--format", "json", cwd=ROOT)
    left = json.loads(done.stdout)["findings"]
    assert {finding["path"] for finding in left} == {"fixtures/segmenter/requirements.txt"}


def test_a_built_wheel_works_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    assert wheel.stat().st_size < 3 * 2**20
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    project = ROOT / "fixtures/segmenter"
    for arguments in (["upgrade", project, "--diff"], ["report", project, "--format", "html"]):
        # The working folder comes first on the path, so this runs the wheel's copy.
        from_wheel = cli(*arguments, "--from", "1.10", cwd=tmp_path / "site")
        assert from_wheel.stdout == cli(*arguments, "--from", "1.10", cwd=tmp_path).stdout != ""
