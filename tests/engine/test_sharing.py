"""Work that is shared, skipped or forgotten to save time changes no result."""

from collections import Counter
from dataclasses import replace
from functools import partial

import pytest

from migrate.api.history import bundled
from migrate.engine.compatibility import Surveyor, compatibility
from migrate.engine.files.discovery import discover
from migrate.engine.run import run
from migrate.engine.worker import Worker
from migrate.rules.loader import load_rules
from migrate.semantics.names.project import Project
from migrate.verify.run import verify_result
from tests.helpers import assert_unchanged, lay_out, options, upgrade, upgrade_project
from tests.manual import ROOT


@pytest.mark.parametrize("source", [None, "2.2"])
def test_a_report_counts_for_each_release_what_a_check_for_it_finds(source, tmp_path):
    rules = load_rules(()).rules.values()
    lay_out(
        tmp_path,
        {
            f"{rule.id}/a.py": rule.examples[0].before
            for rule in rules
            if rule.examples and rule.release and not rule.once
        },
    )
    files, settings = discover([str(tmp_path)])[0], options(source, select=["all"], jobs=1)
    rows = compatibility(run(files, settings, worker=Surveyor)).rows
    assert [row.release for row in rows] == list(bundled().releases)
    for row in rows:
        aimed = replace(
            settings, target=row.release, source=settings.source and min(settings.source, row.release)
        )
        result = run(files, aimed)
        found = [finding for finding in result.findings if not finding.never_worked]
        assert (row.automatic + row.manual + row.too_new, row.undecided) == (
            len(found),
            len(result.undecided),
        ), row.release
        assert Counter(row.by_rule) <= Counter(finding.rule for finding in found), row.release


def test_the_room_for_trees_changes_no_finding(monkeypatch):
    files, settings = (
        discover([str(ROOT / "fixtures/cases"), str(ROOT / "fixtures/segmenter")])[0],
        options(rewrite=True, jobs=1),
    )
    roomy = run(files, settings)
    monkeypatch.setattr("migrate.engine.worker.Project", partial(Project, room=0))
    cramped = run(files, settings)
    assert (cramped.findings, cramped.rewrites) == (roomy.findings, roomy.rewrites)
    assert roomy.rewrites


@pytest.mark.parametrize("copies", [1, 60])
@pytest.mark.parametrize("is_partial", [False, True])
def test_processes_give_each_file_its_own_result(copies, is_partial, tmp_path):
    """Scripts have their turn before the folders beside them, so the order is not that of the paths."""
    old, clean = "from mindspore import ms_function\n", "import mindspore\n"
    names = {
        "a/deep/net.py": old,
        "a/z.py": clean,
        "b.py": clean,
        "c/net.py": old,
        "train.py": clean,
        "z.py": old,
    }
    lay_out(tmp_path, {f"p{n}/{name}": text for n in range(copies) for name, text in names.items()})
    files = discover([str(tmp_path)])[0]
    only = {file.path for file in files[1:]} if is_partial else None
    alone, together = (run(files, options(jobs=jobs), only=only) for jobs in (1, 2))
    assert together.files == alone.files
    assert len(together.findings) == 3 * copies - is_partial


HELPER = "def best(x):\n    return x.max(1)\n"
USER = "import mindspore as ms\nfrom helper import best\nbest(ms.Tensor([[1.0]]))\n"


def test_a_file_that_no_program_of_mindspores_imports_is_not_parsed():
    _, result = upgrade_project({"old.py": "print 'Python 2'\n", "train.py": "import mindspore\n"})
    assert (len(result.files), result.passed_over, result.problems) == (2, [], [])


def test_one_that_is_imported_is_checked_without_naming_mindspore():
    assert upgrade_project({"helper.py": HELPER, "train.py": USER})[0]["helper.py"] != HELPER


@pytest.mark.parametrize(
    "code",
    [
        "import numpy as np\nx = np.float(1)\n",
        "from numpy import float\nx = float(1)\n",
        "import numpy\nx = (numpy.\n  int)\n",
    ],
)
def test_another_packages_rule_still_sees_any_file(code):
    assert upgrade(code)[1].findings


@pytest.mark.parametrize(
    ("line", "is_patch"),
    [
        ("ms.Tensor.repeat = print", True),
        ("if ms: ms.Tensor.repeat = print", True),
        ("try: ms.Tensor.repeat = print\nfinally: pass", True),
        ("def f(x: ms.Tensor.repeat = None): pass", False),
    ],
)
def test_a_patch_in_another_file_is_told_from_an_annotation(line, is_patch):
    model = "import mindspore as ms\ny = ms.Tensor([1.0]).repeat(2, 0)\n"
    texts, _ = upgrade_project({"model.py": model, "patch.py": f"import mindspore as ms\n{line}\n"})
    assert (texts["model.py"] == model) is is_patch


def test_a_library_that_a_port_forgot_to_import_is_no_tensor():
    assert_unchanged("import mindspore\n\ndef best(x):\n    return torch.max(x, 2)[0]\n")


def test_a_written_float_in_the_divisor_keeps_a_division_as_it_is():
    assert_unchanged(
        "import mindspore as ms\n\ndef share(n):\n    return ms.Tensor([1], ms.int32) / (n + 1e-6)\n"
    )


BASE = "from mindspore import nn, ops\n\nclass Base(nn.Cell):\n    def __init__(self):\n        super().__init__()\n        self.resize = ops.ResizeBilinear((4, 4))\n"
HEIR = (
    "from base import Base\n\nclass Net(Base):\n    def construct(self, x):\n        return self.resize(x)\n"
)


@pytest.mark.parametrize("jobs", [1, 2])
def test_verify_sees_both_halves_of_a_change_in_a_long_run(jobs, tmp_path):
    count = 25
    lay_out(
        tmp_path,
        {f"p{n}/{name}": text for n in range(count) for name, text in (("base.py", BASE), ("net.py", HEIR))},
    )
    sites = verify_result(run(discover([str(tmp_path)])[0], options(rewrite=True, jobs=jobs)))
    by_folder = Counter((site.path.rpartition("/")[2], site.verdict) for site in sites)
    assert by_folder["net.py", "matches"] == count
    assert {number % count for number in by_folder.values()} == {0}


def test_a_test_of_a_large_package_is_handled_beside_its_model(monkeypatch, tmp_path):
    names = [f"m{n}" for n in range(70)]
    files = {"lib/__init__.py": "".join(f"from .{name}.net import *\n" for name in names)}
    for name in names:
        files[f"lib/{name}/__init__.py"] = ""
        files[f"lib/{name}/net.py"] = (
            f"from mindspore import nn\nclass N{name}(nn.Dense): ...\nnn.Dense(1, 1)\n"
        )
        files[f"tests/test_{name}.py"] = f"from lib import N{name}\nclass Small(N{name}): ...\n"
    lay_out(tmp_path, files)
    files, handled, handle = discover([str(tmp_path)])[0], [], Worker.handle
    by_folder = run(files, options(jobs=1))
    monkeypatch.setattr("migrate.semantics.names.graph.LARGE_FAMILY", 0)
    monkeypatch.setattr(Worker, "handle", lambda self, files: handled.extend(files) or handle(self, files))
    assert run(files, options(jobs=1)).findings == by_folder.findings != []
    order = [file.path.relative_to(tmp_path.resolve()).as_posix() for file in handled]
    assert order[order.index("lib/m7/net.py") + 1] == "tests/test_m7.py"
