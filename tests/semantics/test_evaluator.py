"""Snippets, and what is known of the expression that each marks."""

import pytest

from migrate.semantics.answers import Owner
from migrate.semantics.arguments import NOT_LITERAL
from migrate.semantics.programs import Mode
from migrate.semantics.values import (
    ARRAY,
    CELL,
    DATASET,
    DICT,
    FLOAT,
    IMAGE,
    INT,
    LIKELY,
    LIST,
    MODEL,
    NOT,
    PARAMETER,
    SURE,
    TENSOR,
    TUPLE,
    UNKNOWN,
)
from tests.semantics.snippets import START, marked

CELL_OF = "class Net(nn.Cell):\n    def __init__(self):\n        super().__init__()\n        {}\n    def construct(self, x):\n        {}\n"
TENSORS = [
    "see(ops.relu(t))",
    "see(2 * t + a)",
    "see((t.reshape(1, 1).T > 0)[0])",
    "def f(x):\n    see(x)\nf(t)",
    "def f(x):\n    see(x)\ndef g(y):\n    f(x=y)\ng(t)",
    "def f(x):\n    return x\nf(a)\nsee(f(t))",
    "def f():\n    return t, 3\ny, n = f()\nsee(y)",
    "n, *_, y = 1, 2, 3, t\nsee(y)",
    "see([a, t][1])",
    "see({'x': t, 'y': a}['x'])",
    "see(dict(x=t, y=a)['x'])",
    "rows = []\nfor _ in range(2):\n    rows.append(t)\nsee(rows[0])",
    "for i, (y, _) in enumerate(zip([t], [a])):\n    see(y)",
    "for _, y in {'x': t}.items():\n    see(y)",
    "def rows():\n    yield t\nfor y in rows():\n    see(y)",
    "def f(*xs):\n    see(xs[1])\nf(a, t)",
    "def f(x, y):\n    see(y)\nf(*(a, t))",
    "def f(x=None, *, y):\n    see(y)\noptions = {'y': t}\nf(**options)",
    "def f(x, y):\n    see(y)\nfunctools.partial(f, a)(t)",
    "def f(x):\n    see(x)\ndef apply(g):\n    g(t)\napply(f)",
    "class Box:\n    def __init__(self, x):\n        self.x = x\nBox(a)\nsee(Box(t).x)",
    "class Box:\n    @property\n    def x(self):\n        return t\nsee(Box().x)",
    "class Base:\n    def __init__(self, x):\n        self.x = x\nclass Box(Base):\n    def __init__(self):\n        super().__init__(t)\nsee(Box().x)",
    "class Mixin:\n    def f(self):\n        see(self.x)\nclass Box(Mixin):\n    def __init__(self):\n        self.x = t",
    "class Box:\n    def f(self, x):\n        see(x)\nmethod = Box().f\nmethod(t)",
    CELL_OF.format("self.dense = nn.Dense(1, 1)", "return self.dense(x)") + "see(Net()(t))",
    CELL_OF.format("pass", "see(x)") + "Net()(t)",
    "def make(kind):\n    return kind(1, 1)\nsee(make(nn.Dense)(t))",
    "see(nn.SequentialCell([nn.Dense(1, 1), nn.ReLU()])(t))",
    "def f(x):\n    if isinstance(x, Tensor):\n        see(x)",
    "def f(x):\n    if not isinstance(x, Tensor):\n        x = Tensor(x)\n    see(x)",
    "def f(x):\n    assert isinstance(x, Tensor)\n    see(x)",
    "def f(x=None):\n    if x is None:\n        return\n    see(x)\nf(t)\nf()",
    "def f(x):\n    ops.relu(x)\n    see(x)",
    "for row in dataset.MnistDataset('d').batch(2).create_dict_iterator():\n    see(row['image'])",
    "for image, _ in dataset.MnistDataset('d'):\n    see(image)",
    "y = t\nwhile a:\n    y = y + 1\nsee(y)",
    "see(copy.deepcopy(t))",
]
CASES = [
    *((code, TENSOR, SURE) for code in TENSORS),
    ("see(t.asnumpy())", ARRAY, SURE),
    ("see(t.shape)", TUPLE, SURE),
    ("see(t.shape[0] * 2)", INT, SURE),
    ("see(len(t) * 0.5)", FLOAT, SURE),
    ("see([t] * 2)", LIST, SURE),
    ("see(ms.load_checkpoint('c'))", DICT, SURE),
    ("see(Image.open('f').convert('RGB'))", IMAGE, SURE),
    ("see(nn.Dense(1, 1).to_float(ms.float16))", CELL, SURE),
    ("for p in nn.Dense(1, 1).trainable_params():\n    see(p)", PARAMETER, SURE),
    ("def run(trainer):\n    see(trainer)\nrun(ms.Model(nn.ReLU()))", MODEL, SURE),
    ("def f(d):\n    see(d.map(operations=abs))", DATASET, SURE),
    (
        "for row in dataset.MnistDataset('d').create_tuple_iterator(output_numpy=True):\n    see(row[0])",
        ARRAY,
        SURE,
    ),
    # Hints are no proof.
    (CELL_OF.format("pass", "see(x)"), TENSOR, LIKELY),
    ("def f(x, n):\n    if n:\n        return ops.relu(x)\n    see(x)", TENSOR, LIKELY),
    ("def f(x):\n    see(x)\nf(t)\nf(a)", TENSOR, LIKELY),
    ("def f(x: Tensor):\n    see(x)\nf(t)\nf(a)", TENSOR, LIKELY),
    ("def f(x):\n    see(x)\nf(t)\nregister(f)", TENSOR, LIKELY),
    ("rows = [t]\nfill(rows)\nsee(rows[0])", TENSOR, LIKELY),
    ("rows = [t, a]\nrows.reverse()\nsee(rows[0])", TENSOR, LIKELY),
    ("class Box:\n    x = t\nBox.x = a\nsee(Box().x)", TENSOR, LIKELY),
    ("def f(x):\n    see(x)\n    f(t)", TENSOR, LIKELY),
    ("def f(x):\n    see(x)", TENSOR, UNKNOWN),
    ("see(ops.never_listed(t))", TENSOR, UNKNOWN),
    # No value of MindSpore's gets here.
    ("def f(x):\n    see(x)\nf(a)", TENSOR, NOT),
    ("def f(x, n):\n    if n:\n        return ops.relu(x)\n    see(x)\nf(a, 0)", TENSOR, NOT),
    ("def f(x):\n    if isinstance(x, Tensor):\n        return\n    see(x)", TENSOR, NOT),
    ("def f(image):\n    see(image)\ndataset.MnistDataset('d').map([f])", TENSOR, NOT),
    ("import json\nsee(json.load(open('f'))['x'].y)", TENSOR, NOT),
]


@pytest.mark.parametrize(("snippet", "cls", "expected"), CASES)
def test_the_class_of_a_value(tmp_path, snippet, cls, expected):
    code, [node] = marked(tmp_path, snippet + "\n")
    assert code.value(node).is_a(cls) is expected


def test_a_file_without_mindspore_gets_its_values_only_from_callers(tmp_path):
    metric = "see = print\ndef f(x):\n    see(x)\n"
    for call, expected in (("", NOT), ("f(a)", NOT), ("f(t)", SURE), ("f(ops.never_listed())", UNKNOWN)):
        code, _ = marked(tmp_path, f"from metric import f\n{call}\n", {"metric.py": metric})
        other = type(code)(code.project.load(code.project.root / "metric.py"))
        assert other.value(other.module.names["x"][0]).is_a(TENSOR) is expected, call


def test_a_published_function_has_other_callers(tmp_path):
    code, nodes = marked(
        tmp_path, "def f(x):\n    see(x)\ndef _g(x):\n    see(x)\nf(t)\n_g(t)\n", {"setup.py": ""}
    )
    assert [code.value(node).is_a(TENSOR) for node in nodes] == [LIKELY, SURE]


def test_a_subclass_in_another_file_may_set_a_field(tmp_path):
    base = "class Base:\n    x = t\n    def f(self):\n        see(self.x)\n"
    child = "from main import Base as B\nclass Child(B):\n    x = 1\n"
    code, [node] = marked(tmp_path, base, {"child.py": child})
    assert code.value(node).is_a(TENSOR) is LIKELY


@pytest.mark.parametrize(
    ("snippet", "expected"),
    [
        ("see(ops.cast(t, ms.int32))", {"int32"}),
        ("def f():\n    return t.astype(ms.int64)\nsee(f())", {"int64"}),
        ("y = ops.cast(t, ms.int32)\ny += 1\nsee(y)", {"int32"}),
        ("y = ops.cast(t, ms.int32)\nsee(ops.cast(t, y.dtype))", {"int32"}),
        ("def f(x):\n    see(x.reshape(-1))\nf(Tensor([1], ms.int8))", {"int8"}),
        ("see(Tensor([1, 2, 3]))", {"integer"}),
        ("see(ops.tuple_to_array((1, 2)))", {"integer"}),
        ("see(Tensor(np.array([1], np.int32)))", {"int32"}),
        ("see(Tensor([1], ms.int32) * 0.5)", {"floating"}),
        ("see(t > 0)", {"bool"}),
        ("def f(x):\n    see(ops.relu(x))", {"unknown"}),
    ],
)
def test_the_dtype(tmp_path, snippet, expected):
    code, [node] = marked(tmp_path, snippet + "\n")
    assert code.value(node).dtypes == expected


@pytest.mark.parametrize(
    ("snippet", "expected"),
    [
        ("see(t.reshape(1, 1)[0])", LIKELY),
        ("see(t.asnumpy())", LIKELY),
        ("def f(x):\n    return x.T\nsee(f(t))", LIKELY),
        ("see(t + 1)", NOT),
        ("see(copy.deepcopy(t))", NOT),
        ("see(find())", UNKNOWN),
    ],
)
def test_what_shares_memory(tmp_path, snippet, expected):
    code, [node, original] = marked(tmp_path, snippet + "\nsee(t)\n")
    assert code.value(node).shares_memory_with(code.value(original)) is expected


@pytest.mark.parametrize(
    ("snippet", "expected"),
    [
        ("n = (1, (2, None))\nsee(n)", (1, (2, None))),
        ("n = [1]\nn.append(2)\nsee(n)", NOT_LITERAL),
        ("def f(n):\n    see(n)\nf(1)", NOT_LITERAL),
    ],
)
def test_a_constant_holds_for_any_caller(tmp_path, snippet, expected):
    code, [node] = marked(tmp_path, snippet + "\n")
    assert code.constant(node) == expected


@pytest.mark.parametrize(
    ("snippet", "expected"),
    [
        (CELL_OF.format("pass", "see(x)"), SURE),
        ("def helper():\n    see(1)\n" + CELL_OF.format("self.step = helper", "return self.step()"), SURE),
        ("@ms.ms_function\ndef f():\n    see(1)", SURE),
        ("def f():\n    see(1)\nslope = ms.grad(f)\n@ms.jit\ndef step():\n    slope()", SURE),
        ("graph = ops.MultitypeFuncGraph('g')\n@graph.register('Tensor')\ndef f(x):\n    see(x)", SURE),
        ("@ops.constexpr\ndef f():\n    see(1)\n" + CELL_OF.format("pass", "f()"), NOT),
        ("class Plain:\n    def construct(self):\n        see(1)", NOT),
        ("def f():\n    see(1)\nf()", NOT),
        ("def f():\n    see(1)\nregister(f)", UNKNOWN),
    ],
)
def test_what_is_compiled(tmp_path, snippet, expected):
    code, [node] = marked(tmp_path, snippet + "\n")
    assert code.compiled(node) is expected


def script(mode, imports="import main\n"):
    return f"{imports}import mindspore as ms\nms.set_context(mode={mode})\n"


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ({}, {Mode.DEFAULT}),
        ({"train.py": script("ms.GRAPH_MODE")}, {Mode.GRAPH}),
        ({"train.py": script(0), "debug.py": script(1)}, {Mode.GRAPH, Mode.PYNATIVE}),
        ({"train.py": script("int(input())")}, {Mode.CHOSEN}),
        ({"train.py": script(0, "# import main\n")}, {Mode.DEFAULT}),
        ({"train.py": script(0, '"""\nimport main\n"""\n')}, {Mode.DEFAULT}),
        ({"train.py": "import main\nprint(1)  # ms.set_context(mode=ms.GRAPH_MODE)\n"}, {Mode.DEFAULT}),
    ],
)
def test_the_mode_belongs_to_the_scripts_that_import_a_file(tmp_path, others, expected):
    code, _ = marked(tmp_path, "see(1)\n", others)
    assert code.modes() == expected


def test_callers_uses_and_owners(tmp_path):
    snippet = (
        CELL_OF.format("self.op = ops.Add()", "return self.op(x, x)")
        + "net = Net()\nnet.op(t, t)\nsee(net.set_train)\nsee(net.op)\n"
    )
    code, [inherited, own] = marked(tmp_path, snippet)
    assert (code.owner(inherited), code.owner(own)) == (Owner.LIBRARY, Owner.PROJECT)
    [made] = code.value(own).made
    uses = code.uses(made)
    assert ([call.node.lineno - START.count("\n") for call in uses.calls], uses.escape) == ([6, 8], None)
    assert code.runs(uses.calls[0], "mindspore.ops.Add")


def test_an_unknown_value_says_why(tmp_path):
    code, [node] = marked(tmp_path, "def f(x):\n    see(x)\nregister(f)\n")
    *words, place = code.value(node).why
    assert ("".join(words), code.module.source(code.module.statement(place.node))) == (
        "it is passed on at ",
        "register(f)",
    )


def test_a_long_chain_is_followed_to_its_end(tmp_path):
    chain = "".join(f"y{n + 1} = y{n} + 1\n" for n in range(1500))
    code, [node] = marked(tmp_path, f"y0 = ops.cast(t, ms.int32)\n{chain}see(y1500)\n")
    assert code.value(node).dtypes == {"int32"}
