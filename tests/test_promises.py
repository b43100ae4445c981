"""What users stored with a released version opens whole, and what its manual showed still works."""

import json
import shutil

import pytest

from migrate.cli import cli as group
from tests.helpers import cli, lay_out
from tests.manual import ROOT, commands, committed_project, follow

RELEASED = ROOT / "fixtures/released/0.1.0"


@pytest.fixture
def project(tmp_path):
    return shutil.copytree(RELEASED / "project", tmp_path / "project")


def checked(folder, *arguments):
    return json.loads(cli("check", ".", "--format", "json", *arguments, cwd=folder).stdout)


def sites(report):
    return {
        (item["path"], item["line"], item["column"], item["rule"], item["fixable"])
        for item in report["findings"]
    }


def test_the_configuration_and_the_ignore_comments_choose_the_same_findings(project):
    then, now = json.loads((RELEASED / "check.json").read_text(encoding="utf-8")), checked(project)
    assert sites(now) == sites(then)
    assert (now["to"], now["files"], now["errors"]) == (then["to"], then["files"], [])


def test_json_keeps_its_keys(project):
    then, now = json.loads((RELEASED / "check.json").read_text(encoding="utf-8")), checked(project)
    assert then.keys() <= now.keys()
    assert then["findings"][0].keys() <= now["findings"][0].keys()


def test_the_rule_file_makes_the_same_edits(project):
    cli("upgrade", "src/steps.py", cwd=project)
    assert (project / "src/steps.py").read_bytes() == (RELEASED / "steps_upgraded.py").read_bytes()
    assert "kit-calls" in cli("rules", cwd=project).stdout


def test_the_baseline_accepts_its_findings_and_no_others(project):
    baseline = ("--baseline", "msmigrate-baseline.toml")
    report = checked(project, *baseline)
    assert (report["findings"], report["baselined"]) == ([], 11)
    lay_out(project, {"src/more.py": "from mindspore import ms_function\n"})
    assert [item["path"] for item in checked(project, *baseline)["findings"]] == ["src/more.py"]


def test_recording_the_baseline_again_loses_nothing(project):
    cli("check", ".", "--write-baseline", "msmigrate-baseline.toml", cwd=project)
    then, now = (
        (folder / "msmigrate-baseline.toml").read_bytes() for folder in (RELEASED / "project", project)
    )
    assert now.splitlines() == then.splitlines()


def test_a_newer_release_from_a_rule_file_is_a_target(tmp_path):
    lay_out(tmp_path, {"a.py": "from mindspore.ops.function.nn_func import hardtanh\n"})
    assert checked(tmp_path)["findings"] == []
    [finding] = checked(tmp_path, "--rules", RELEASED / "ms-2.11.toml", "--to", "2.11")["findings"]
    assert (finding["rule"], finding["release"]) == ("removed-name", "2.11")


def test_every_rule_id_can_still_be_named(tmp_path):
    ids = (RELEASED / "rule-ids.txt").read_text(encoding="utf-8").split()
    lay_out(tmp_path, {"msmigrate.toml": f"select = {ids}", "a.py": "import mindspore\n"})
    assert cli("check", ".", cwd=tmp_path).returncode == 0


@pytest.mark.parametrize(
    "line",
    (RELEASED / "options.txt").read_text(encoding="utf-8").splitlines(),
    ids=lambda line: line.split()[0],
)
def test_every_option_is_still_taken(line):
    name, *options = line.split()
    taken = {option for parameter in group.get_command(None, name).params for option in parameter.opts}
    assert set(options) - {"-h", "--help"} <= taken


@pytest.fixture
def segmenter(tmp_path):
    shutil.copy(RELEASED / "ms-2.11.toml", committed_project(tmp_path))
    return tmp_path


def test_the_manuals_commands_work(segmenter):
    results = follow(commands(RELEASED / "commands.md"), segmenter)
    assert {done.returncode for command, done in results if command == "verify"} == {0}
    assert {"report.html", "msmigrate.sarif", "msmigrate.xml"} <= {path.name for path in segmenter.iterdir()}


def test_the_manuals_comparisons_work(segmenter, runtime):
    lines = [line for line in commands(RELEASED / "commands.md") if line[0] in ("compare", "upgrade")]
    statuses = [
        done.returncode for command, done in follow(lines, segmenter, runtime) if command == "compare"
    ]
    # The program fails on 2.10 as it stands, and matches once it is upgraded.
    assert statuses == [1, 0, 0]
