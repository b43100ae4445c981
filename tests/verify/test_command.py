"""`msmigrate verify` as users run it."""

import json
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from migrate.cli import cli
from tests.helpers import lay_out
from tests.verify.edits import by_hand, planned, verdicts

OLD = "from mindspore import ops\n\ndef 放大(x):\n    说明 = '图'; return ops.ResizeBilinear((4, 9))(x)\n"
RIGHT = OLD.replace("ResizeBilinear((4, 9))(x)", "ResizeBilinearV2()(x, (4, 9))")
WRONG = "# moved down\n" + OLD.replace("ResizeBilinear((4, 9))(x)", "interpolate(x, (4, 9), mode='bilinear')")


@pytest.fixture
def verify(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke(files, *arguments, **more):
        lay_out(tmp_path, files)
        return CliRunner().invoke(cli, ["verify", *arguments], catch_exceptions=False, **more)

    return invoke


def places(done):
    return [(s["path"], s["line"], s["column"], s["verdict"]) for s in json.loads(done.stdout)["sites"]]


@pytest.mark.parametrize(
    "data",
    [
        OLD.encode(),
        OLD.replace("\n", "\r\n").encode("utf-8-sig"),
        f"# coding: gbk\n{OLD}".replace("\n\n", "\n").encode("gbk"),
    ],
)
def test_it_checks_what_upgrade_would_write_and_writes_nothing(verify, data):
    done = verify({"net.py": data}, "net.py", "--format", "json")
    assert (done.exit_code, places(done)) == (0, [("net.py", 4, 22, "matches")])
    assert Path("net.py").read_bytes() == data


def test_the_users_code_is_never_run(verify):
    trap = "open('ran', 'w').close()"
    code = f"from mindspore import ops\n{trap}\nops.ResizeBilinear(({trap} or 4, eval({trap!r})))(x)\n"
    assert verify({"net.py": code}, ".").exit_code == 0
    assert not Path("ran").exists()


def test_a_wrong_edit_gets_a_counterexample_at_its_new_place(verify):
    done = verify({"old/net.py": OLD, "new/net.py": WRONG}, "new", "--against", "old", "--from", "1.10")
    assert done.exit_code == 1
    assert "differs: new/net.py:5:22 ops.ResizeBilinear: the result is off by up to" in done.stdout
    assert "    x = float32[" in done.stdout
    assert done.stdout.endswith(
        "1 site for MindSpore 2.10: 0 matching by numbers, 0 by arguments, 1 differing, 0 unchecked.\n"
    )


def test_against_a_revision_and_a_file_that_moved(verify):
    lay_out(".", {"src/net.py": OLD, "src/other.py": ""})
    for command in ("init -q", "add .", "-c user.name=t -c user.email=t@example.com commit -qm old"):
        subprocess.run(["git", *command.split()], check=True)
    Path("src/net.py").unlink()
    done = verify(
        {"src/nets/net.py": RIGHT, "src/added.py": ""}, "src", "--against", "HEAD", "--format", "json"
    )
    assert (done.exit_code, places(done)) == (0, [("src/nets/net.py", 4, 22, "matches")])
    assert "src/added.py" in json.loads(done.stdout)["notes"][0]


def notebook(*cells):
    records = [
        {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None, "source": c}
        for c in cells
    ]
    return json.dumps({"cells": records, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}).encode()


def test_a_notebook_site_has_its_cell(verify):
    head, _, cell = OLD.partition("\n\n")
    files = {"old/a.ipynb": notebook(head, f"%time 1\n{cell}"), "new/a.ipynb": notebook(head, "", WRONG)}
    for arguments, expected in (
        (["old"], (2, 3, "matches")),
        (["new", "--against", "old"], (3, 5, "differs")),
    ):
        [site] = json.loads(verify(files, *arguments, "--format", "json").stdout)["sites"]
        assert (site["cell"], site["line"], site["verdict"]) == expected


def test_standard_input(verify):
    assert places(verify({}, "-", "--format", "json", input=OLD)) == [("-", 4, 22, "matches")]


def test_an_unchecked_site_is_no_pass_and_says_why(verify):
    done = verify({"net.py": "import mindspore as ms\nstep = ms.ms_function(print)\n"}, "net.py")
    assert done.exit_code == 1
    assert "unchecked: there is no reference for `mindspore.ms_function`" in done.stdout
    assert "0 differing, 1 unchecked" in done.stdout
    assert verify({}, "net.py", "--allow-unchecked").exit_code == 0
    waived = "import mindspore as ms\nstep = ms.ms_function(print)  # msmigrate: ignore[unchecked]\n"
    done = verify({"net.py": waived}, "net.py")
    assert (done.exit_code, "(waived)" in done.stdout) == (0, True)


def test_matches_by_numbers_and_by_arguments_are_kept_apart(verify):
    code = "from mindspore import nn, ops\nnn.Dense(2, 3)\ndef f(x):\n    return ops.split(x, 1, 2)\n"
    report = json.loads(verify({"net.py": code}, "net.py", "--from", "1.10", "--format", "json").stdout)
    assert [site["basis"] for site in report["sites"]] == ["arguments", "numbers"]
    assert report["matches_by"] == {"numbers": 1, "arguments": 1}


def test_undecided_sites_are_counted(verify):
    done = verify({"net.py": "from mindspore import nn\nnn.Dense(2, 3)\n"}, "net.py")
    assert "1 site undecided, and so not checked: pass --from." in done.stdout
    assert "1 by arguments" in verify({}, "net.py", "--from", "1.10").stdout


def test_a_wrong_rule_is_caught(verify):
    rule = """
        format = 1
        [[rule]]
        id = "mine"
        kind = "preserve"
        release = "2.0"
        title = "t"
        message = "m"
        remedy = "r"
        calls = [{ old = "mindspore.ops.sub(x, y)", new = "mindspore.ops.add(x, y)" }]
    """
    files = {"mine.toml": rule, "net.py": "from mindspore import ops\nz = ops.sub(x, y)\n"}
    assert verify(files, "net.py", "--rules", "mine.toml", "--from", "1.10").exit_code == 1


def test_users_text_cannot_steer_the_terminal(verify):
    code = "from mindspore import nn\nnn.Dense(2, 3, activation='{}', weight_init=0, bias_init=0)\n"
    done = verify(
        {"old.py": code.format("relu"), "new\x1b.py": code.format("\x1b[2J")},
        "new\x1b.py",
        "--against",
        "old.py",
        color=True,
    )
    assert done.exit_code == 1
    assert "\x1b[2J" not in done.stdout
    assert "\x1b.py" not in done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["new", "--against", "old"], "old/net.py cannot be parsed at line 1"),
        (["new", "--against", "nowhere"], "is not a file or a folder"),
        (["new", "old", "--against", "old"], "exactly one PATH"),
        (["new", "--against", "empty"], "has none of the files"),
        (["missing"], "does not exist"),
    ],
)
def test_bad_input(verify, arguments, message):
    done = verify({"old/net.py": "def (", "new/net.py": RIGHT, "empty/a.txt": ""}, *arguments)
    assert done.exit_code == 2
    assert message in done.stderr.replace("\\", "/")


SIZES = st.recursive(
    st.sampled_from(["a", "b", "3", "cfg.size", "x.shape[2]", "y.shape[-1]", "sizes[0]", "f(a)"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(["{} * {}", "({} + {})", "int({} * 1.5 + {})", "({} if a else {})"]),
        inner,
        inner,
    ),
    max_leaves=3,
)
FORWARD = "def forward(x, y, a, b, cfg, sizes, f):\n    return {}\n"


@given(SIZES, SIZES)
def test_any_size_expression_is_followed_into_the_rewrite(height, width):
    old = FORWARD.format(f"ops.ResizeBilinear(({height}, {width}))(x)")
    assert verdicts(planned(old)) in (["matches"], [])
    wrong = FORWARD.format(f"ops.ResizeBilinearV2()(x, ({height}, 1 + {width}))")
    assert verdicts(by_hand(old, wrong)) == ["differs"]
