"""Edits by hand that touch no call of MindSpore. None that may change the program passes."""

import pytest

from tests.verify.edits import IMPORTS, by_hand, verdicts


def function(body):
    return "def run(x, y, go):\n" + "".join(f"    {line}\n" for line in body.split("\n"))


def assert_noticed(old, new):
    assert {"unchecked", "differs"} & set(verdicts(by_hand(old, new)))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("x = x + 1\nx = x * 2", "x = x * 2\nx = x + 1"),
        ("x = ops.relu(x)\ny = ops.exp(x)", "y = ops.exp(x)\nx = ops.relu(x)"),
        (
            "a = nn.ReLU()\nb = nn.Dense(1, 1, 'ones', 'ones')",
            "b = nn.Dense(1, 1, 'ones', 'ones')\na = nn.ReLU()",
        ),
        ("go(x)\ngo(y)", "go(y)\ngo(x)"),
        ("x[0] = 1\na = y", "a = y\nx[0] = 1"),
        ("if go:\n    y = 1\nx = x * 2", "if go:\n    y = 1\n    x = x * 2"),
        ("for y in go:\n    a = 1\n    x = x * 2", "for y in go:\n    a = 1\nx = x * 2"),
        ("if go:\n    x = x + 1\nelse:\n    x = x * 2", "if go:\n    x = x * 2\nelse:\n    x = x + 1"),
        ("if go:\n    y = 1\n    x = x * 2", "if go:\n    y = 1\nelse:\n    x = x * 2"),
        ("with go:\n    y = 1\n    x = go(x)", "with go:\n    y = 1\nx = go(x)"),
        (
            "try:\n    a = 1\n    go()\nexcept A:\n    y = 1",
            "try:\n    a = 1\nexcept A:\n    y = 1\n    go()",
        ),
        ("x = x * 2\ndef inner():\n    return x", "def inner():\n    x = x * 2\n    return x"),
        ("x = x * 2\nreturn x", "def unused(x):\n    x = x * 2\nreturn x"),
        ("if go:\n    y = 1\n    x = ops.split(x, 1, 2)", "if go:\n    y = 1\nx = ops.Split(1, 2)(x)"),
    ],
)
def test_a_statement_that_runs_at_another_point(old, new):
    assert_noticed(function(old), function(new))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("a = x + 1\nb = ops.sqrt(y)", "b = ops.sqrt(y)\na = x + 1"),
        ("def one():\n    go(1)\ndef two():\n    go(2)", "def two():\n    go(2)\ndef one():\n    go(1)"),
        ("def unused():\n    go(1)\nreturn x", "return x"),
    ],
)
def test_a_move_or_a_removal_that_cannot_matter(old, new):
    assert by_hand(function(old), function(new)) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("return x[1:]", "return x[:1]"),
        ("return ops.split(x[1:], 1, 2)", "return ops.Split(1, 2)(x[:1])"),
        ("return {**x, 'a': y}", "return {'a': x, **y}"),
        ("return x < y", "return x <= y"),
        ("return f'{x!r}'", "return f'{x!s}'"),
        ("global a\na = 1", "global b\na = 1"),
        ("try:\n    go()\nexcept A:\n    x = 1", "try:\n    go()\nexcept B:\n    x = 1"),
        ("match x:\n    case None: go()", "match x:\n    case True: go()"),
        ("def f(a, b):\n    return a - b", "def f(b, a):\n    return a - b"),
        ("def f(*a):\n    return a", "def f(a):\n    return a"),
        ("def f(*, a=1, b):\n    return a", "def f(*, a, b=1):\n    return a"),
    ],
)
def test_the_same_parts_in_other_places(old, new):
    assert_noticed(function(old), function(new))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("def construct(self, x):\n        return x", "def forward(self, x):\n        return x"),
        ("pass", "def __call__(self):\n        return 0"),
        ("pass", "def _step(self):\n        return 0"),
        ("def _step(self):\n        return 0", "pass"),
        ("pass", "training = True"),
        (
            "def reset(self):\n        self.a = 1",
            "def reset(self):\n        self.a = 1\n        self.training = True",
        ),
    ],
)
def test_a_member_that_a_base_class_has_a_use_for(old, new):
    start = "class Base(nn.Cell):\n    def _step(self): ...\nclass Net(Base):\n    size = 1\n    "
    assert_noticed(start + old, start + new)


@pytest.mark.parametrize("new", ["", "def double(x):\n    return 2 * x\n"])
def test_a_function_that_another_file_still_imports(new):
    user = {"train.py": "from net import twice\ntwice(1)\n"}
    old = "def twice(x):\n    return 2 * x\n"
    assert_noticed(*(user | {"net.py": IMPORTS + text} for text in (old, new)))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("if go:\n    x = y\nreturn x", "if go:\n    z = y\nreturn x"),
        ("a = 1\nb = 2\nreturn a", "a = 1\na = 2\nreturn a"),
        ("x.a = nn.Dense(1, 1, 'ones', 'ones')", "x.b = nn.Dense(1, 1, 'ones', 'ones')"),
        ("x.a = nn.Dense(1, 1)", "x.b = nn.Dense(1, 1, 'normal', 'zeros')"),
        ("def f(): ...\nif x:\n    y = 1\nf()", "if x:\n    y = 1\n    def f(): ...\nf()"),
        (
            "class A(nn.Cell):\n    k = 1\n    def construct(self): go()",
            "class A(nn.Cell):\n    k = 1\ndef construct(self): go()",
        ),
        ("def f(): ...", "async def f(): ..."),
    ],
)
def test_a_binding_that_its_readers_no_longer_find(old, new):
    assert_noticed(function(old), function(new))


def test_a_variable_that_is_renamed_with_all_its_uses():
    assert by_hand(function("a = go(x)\nreturn a + y"), function("b = go(x)\nreturn b + y")) == []


def test_a_field_that_is_no_longer_set():
    old = "class Net(nn.Cell):\n    def reset(self):\n        self.a = 1\n        self.b = 2\n"
    assert_noticed(old, old.replace("        self.a = 1\n", ""))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("x.a = nn.Dense(1, 1)", "y.a = nn.Dense(1, 1, 'normal', 'zeros')"),
        ("a = ops.split(x, 1, 2)\nreturn a", "b = ops.Split(1, 2)(x)\nreturn a"),
        ("a = ops.split(x, 1, 2)\nreturn y", "y = ops.Split(1, 2)(x)\nreturn y"),
        (
            "a = ms.Model(x).eval(y)\nreturn a['top']",
            "a = ms.Model(x).eval(y, dataset_sink_mode=True)\nreturn go['top']",
        ),
        (
            "return ops.equal(x, ops.scalar_to_array(1))",
            "return ops.equal(x, ops.scalar_to_tensor(1, go.kind))",
        ),
    ],
)
def test_a_second_edit_beside_a_right_one(old, new):
    assert_noticed(function(old), function(new))
