"""A test of the version means what it did, and only the branch that the target runs is upgraded."""

import sys
from types import SimpleNamespace

import pytest

from tests.helpers import assert_reported, assert_unchanged, assert_upgraded, clean, upgrade, upgrade_project

HEAD = "import re\nfrom packaging.version import parse\nimport mindspore as ms\nV = ms.__version__\n"
COMPARATOR = """
@functools.total_ordering
class Comparator:
    def __init__(self, text):
        self.own = parse(text)
    def __eq__(self, other):
        return self.own == parse(other)
    def __gt__(self, other):
        return self.own > parse(other)
"""
BY_PARTS = """
def at_least(have, want="2.3.0"):
    for left, right in zip(have.split("."), want.split(".")):
        if int(left) != int(right):
            return int(left) > int(right)
    return True
"""
BY_TABLE = """
import operator
TESTS = {">=": operator.ge, "<": operator.lt}
try:
    FOUND = ms.__version__
except AttributeError:
    FOUND = "N/A"
def is_release(word, bound):
    if word not in TESTS:
        raise ValueError(word)
    return TESTS[word](parse(FOUND), parse(bound))
"""


@pytest.fixture
def answer(monkeypatch):
    """What Python itself makes of a program's `NEW` beside a MindSpore of this version."""

    def run(code, version):
        monkeypatch.setitem(sys.modules, "mindspore", SimpleNamespace(__version__=version))
        exec(code, names := {})
        return bool(names["NEW"])

    return run


@pytest.mark.parametrize(
    ("test", "mended"),
    [
        ('V >= "2.3.0"', 'parse(V) >= parse("2.3.0")'),
        ("'2.3' > ms.__version__", "parse('2.3') > parse(ms.__version__)"),
        ('"2.2" <= V < "3"', 'parse("2.2") <= parse(V) < parse("3")'),
        ("V >= BOUND", "parse(V) >= parse(BOUND)"),
        ('V[:3] >= "2.3"', "parse(V).release[:2] >= (2, 3)"),
        ('V[:3] == "2.1"', "parse(V).release[:2] == (2, 1)"),
        ('V[:3] in ["2.0", "2.1"]', "parse(V).release[:2] in [(2, 0), (2, 1)]"),
        ('V[:5] >= "2.2.0"', "parse(V).release >= (2, 2, 0)"),
        ("float(V[:3]) > 2.2", "parse(V).release[:2] > (2, 2)"),
        ('float(V.rsplit(".", 1)[0]) >= 2.3', "parse(V).release[:2] >= (2, 3)"),
        ('V.split(".")[:2] >= ["2", "3"]', "parse(V).release[:2] >= (2, 3)"),
        ('V.split(".")[1] >= "3"', "parse(V).minor >= 3"),
        ("int(V[2]) >= 3", "parse(V).minor >= 3"),
        ('V.startswith(("1.", "2.0", "2.1"))', 'V.startswith(("1.", "2.0.", "2.1."))'),
        ('"2.1" not in V', '"2.1." not in V'),
    ],
)
def test_a_misread_version_is_mended(test, mended, answer):
    before, after = (f'{HEAD}BOUND = "2.4"\nNEW = {text}\n' for text in (test, mended))
    assert_upgraded(before, after, source="2.5")
    assert answer(before, "2.10.0") != answer(before, "2.9.0") == answer(after, "2.10.0")
    for version in ("2.0.0", "2.1.1", "2.2.0", "2.4.1", "2.9.0"):
        assert answer(after, version) == answer(before, version)
    assert_unchanged(before, source="2.5", target="2.9")


@pytest.mark.parametrize(
    "test",
    [
        *('V >= "2.0.0"', 'V <= "1.10.1"', 'V >= "2.10"', 'V == "2.3.0"', 'V[0] == "2"', 'V[:4] == "2.10"'),
        *('V.startswith("2.")', 'parse(V) > parse("2.3")', 'int(V.split(".")[1]) > 9', 're.__version__ > "2.3"'),
        *('re.match(r"2\\.\\d+", V)', 're.match(r"2\\.10", V)', 'tuple(map(int, V.split("."))) >= (2, 3)'),
    ],
)  # fmt: skip
def test_a_test_that_comes_out_right_is_left(test):
    assert_unchanged(f"{HEAD}if {test}:\n    pass\n", source="2.5")


@pytest.mark.parametrize(
    ("code", "reason", "settings"),
    [
        ('NEW = V >= "2.3"', "--from", {"source": None}),
        ('NEW = V >= "2.3"', "wrong on 2.10 too", {"source": "2.10"}),
        ("def since(bound):\n    return V >= bound", "not known", {}),
        ('def ge(a, b):\n    return a >= b\nNEW = ge(V, "2.3")', "inside the function", {}),
        ('NEW = V >= "2.3.x"', "plain version", {}),
        ('if re.match(r"2\\.[3-9]", V):\n    pass', "regular expression", {}),
        ('assert V.startswith("1."), "needs 1.x"', "owner", {}),
        ('if V not in ("2.2.0", "2.3.0"):\n    raise RuntimeError', "owner", {}),
        ('a, b, _ = map(int, V.split("."))\nif a >= 1 and b >= 8:\n    pass', "meant for", {"target": "2.2"}),
    ],
)
def test_what_cannot_be_mended_is_reported(code, reason, settings):
    assert_reported(f"{HEAD}{code}\n", "version-test", reason, **settings)


def test_a_version_from_another_file_and_a_taken_name():
    net = 'from env import MS_VERSION, version\nNEW = MS_VERSION > "2.2"\n'
    env = "import mindspore\nMS_VERSION = mindspore.__version__\nversion = 1\n"
    texts, result = upgrade_project({"env.py": env, "net.py": net})
    assert 'ms_version.parse(MS_VERSION) > ms_version.parse("2.2")' in texts["net.py"]
    assert result.remaining == []


@pytest.mark.parametrize(
    ("helper", "test"),
    [
        ("", 'parse(V) >= parse("2.3")'),
        ("", 'not parse(V).release < (2, 3)'),
        ("", '[int(part) for part in V.split(".")[:2]] >= [2, 3]'),
        ('major, *rest = V.split(".")\n', "int(major) > 1"),
        ('OK = False\nif parse(V).major > 1:\n    OK = True\n', "OK"),
        ("import functools" + COMPARATOR, 'Comparator(V) >= "2.3"'),
        (BY_PARTS, "at_least(V)"),
        (BY_TABLE, 'is_release(">=", "2.3")'),
    ],
)  # fmt: skip
@pytest.mark.parametrize("negation", ["", "not "])
def test_the_branch_that_python_takes_is_the_one_upgraded(helper, test, negation, answer):
    start = f"{HEAD}{helper}NEW = {negation}({test})\n"
    code = "if NEW:\n    ms.{}(f)\nelse:\n    ms.{}(g)\n"
    names = ("jit", "ms_function") if answer(start, "2.10.0") else ("ms_function", "jit")
    assert_upgraded(start + code.format("ms_function", "ms_function"), start + code.format(*names))


@pytest.mark.parametrize(
    "template",
    [
        'if hasattr(ms.ops, "cat"):\n    def f():\n        ms.NAME(g)\nelse:\n    ms.ms_function(g)\n',
        'def f():\n    if V < "2":\n        return ms.ms_function(g)\n    return ms.NAME(g)\n',
        'if V > "2" and device == "Ascend":\n    ms.NAME(f)\nelse:\n    ms.NAME(g)\n',
        'if V < "2" and device == "Ascend":\n    ms.ms_function(f)\nelse:\n    ms.NAME(g)\n',
        'compile = getattr(ms, "jit", ms.NAME)\n',
        "try:\n    from mindspore import no_such_name\nexcept ImportError:\n    ms.NAME(f)\n",
    ],
)
def test_each_form_of_guard(template):
    assert_upgraded(*(HEAD + template.replace("NAME", name) for name in ("ms_function", "jit")))


def test_an_import_in_the_branch_that_runs():
    code = HEAD + 'if V > "1.7":\n    from mindspore import {}\nelse:\n    from mindspore import gone\n'
    assert_upgraded(code.format("ms_function"), code.format("jit"))


def test_the_old_branch_of_a_mended_test_is_left_alone():
    code = HEAD + "if {}:\n    ms.{}(f)\nelse:\n    ms.ms_function(f)\n"
    before, after = code.format('V >= "2.3"', "ms_function"), code.format('parse(V) >= parse("2.3")', "jit")
    assert_upgraded(before, after, source="2.5")


def test_a_site_with_two_meanings_is_edited_only_if_the_source_ran_it():
    code = HEAD + 'if parse(V) >= parse("{}"):\n    parts = ms.ops.split(x, 1, 2)\n'
    assert "Split(1, 2)(x)" in upgrade(code.format("1.8"), source="1.10")[0]
    assert_reported(code.format("1.10"), "split-arguments", "does not run on 1.9", source="1.9")
    assert_unchanged(code.format("2.0"), source="1.10")
    assert upgrade(code.format("2.0"), source=None)[1].undecided == []
    assert len(upgrade(code.format("1.8"), source=None)[1].undecided) == 1


@pytest.mark.parametrize(
    "helper",
    [
        "from elsewhere import newer",
        "def newer(text):\n    return newer(text)",
        "def newer(text):\n    for _ in range(99):\n        text = text + text\n    return text",
        "def newer(text):\n    return open(text, 'w')",
    ],
)
def test_a_guard_that_cannot_be_read_hides_nothing(helper):
    assert_reported(
        clean(f"{HEAD}{helper}\nif newer(V):\n    ms.ms_function(f)\n"), "ms-function", "worked out"
    )


@pytest.mark.parametrize("test", ['RUNNING > "2.2"', 'running() > "2.2"', "float(RUNNING[:3]) >= 2.3"])
def test_a_version_whose_name_does_not_say_so(test):
    env = "import mindspore\nRUNNING = mindspore.__version__\ndef running():\n    return RUNNING\n"
    net = f"from env import RUNNING, running\nNEW = {test}\n"
    _, result = upgrade_project({"env.py": env, "net.py": net})
    assert [finding.rule for finding in result.findings] == ["version-test"]
