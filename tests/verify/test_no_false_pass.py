"""Edits that look like an upgrade's, but change the program, beside the right ones that they resemble."""

import pytest

from migrate.verify.pairing.sites import find_sites
from tests.helpers import clean, upgrade
from tests.verify.edits import IMPORTS, by_hand, planned, verdicts

OLD_IMAGES = (
    "import mindspore.dataset.vision.c_transforms as C\nimport mindspore.dataset.vision.py_transforms as P\n"
)
NEW_IMAGES = "import mindspore.dataset.vision as C\nimport mindspore.dataset.vision as P\n"
PICTURE = "from PIL import Image\nimage = Image.open('a.png')\n"


def in_construct(body):
    return f"class Net(nn.Cell):\n    def construct(self, x, y):\n        {body}\n        return x\n"


def optimizer(body):
    return f"class Own(nn.Optimizer):\n    def construct(self, gradients):\n        {body}\n        return rate\n"


def edited(old, *replacements, **settings):
    new = old = clean(old)
    for before, after in replacements:
        assert before in new
        new = new.replace(before, after)
    return by_hand(old, new, **settings)


@pytest.mark.parametrize(
    ("new", "verdict"),
    [
        ("x = x + y", "matches"),
        ("x = x - y", "differs"),
        ("x = x + 2 * y", "differs"),
        ("y = x + y", "unchecked"),
    ],
)
def test_an_update_that_is_written_out(new, verdict):
    assert verdicts(by_hand(in_construct("x += y"), in_construct(new))) == [verdict]


def test_an_update_may_have_been_meant_in_place():
    assert verdicts(by_hand(in_construct("x += y"), in_construct("x = x + y"), source=None)) == ["unchecked"]
    outside = "def add(rows, more):\n    rows += more\n"
    assert verdicts(edited(outside, ("+= more", "= rows + more"))) == ["unchecked"]


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("x.shape[0] / 2", "x.shape[0] // 2", "matches"),
        ("x.shape[0] / 2", "x.shape[0] // 3", "differs"),
        ("(x.shape[0] - 9) / 2", "int((x.shape[0] - 9) / 2)", "matches"),
        ("(x.shape[0] - 9) / 2", "(x.shape[0] - 9) // 2", "differs"),
    ],
)
def test_a_compiled_division(old, new, verdict):
    assert verdicts(by_hand(in_construct(f"y = {old}"), in_construct(f"y = {new}"))) == [verdict]


@pytest.mark.parametrize(("source", "verdict"), [("1.10", "matches"), ("2.3", "differs")])
def test_the_step_of_an_optimizer(source, verdict):
    advance = "self.assignadd(self.global_step, self.global_step_increase_tensor)"
    new = f"rate = self.get_lr()\n        if self._is_dynamic_lr_or_weight_decay():\n            {advance}"
    assert verdicts(by_hand(optimizer("rate = self.get_lr()"), optimizer(new), source=source)) == [verdict]


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ("np.int", "int", "matches"),
        ("np.int", "float", "differs"),
        ("> 1", ">= 1", "unchecked"),
        ("    n += 1\n", "", "unchecked"),
    ],
)
def test_no_edit_goes_unmentioned(before, after, verdict):
    old = "def f(a, n):\n    n += 1\n    return a.astype(np.int) if n > 1 else a\n"
    assert verdicts(edited(old, (before, after))) == [verdict]


def test_an_edited_use_of_a_result_is_followed():
    old = "def top(x):\n    pair = ops.max(x, 1)\n    return pair[1]\n"
    call = ("ops.max(x, 1)", "ops.ArgMaxWithValue(1)(x)")
    assert verdicts(edited(old, call)) == ["matches"]
    assert verdicts(edited(old, call, ("pair[1]", "pair[0]"))) == ["differs"]


@pytest.mark.parametrize(
    ("callers", "verdict"),
    [
        ("f(ops.ones((2,), ms.float32))", "matches"),
        ("f(ops.ones((2,), ms.float32)), f(np.ones(2))", "differs"),
        ("", "unchecked"),
    ],
)
def test_a_receiver_is_tried_as_an_array_too(callers, verdict):
    old = f"def f(x):\n    return x.repeat(2, 0)\n{callers}\n"
    assert verdicts(edited(old, ("repeat(", "repeat_interleave("))) == [verdict]


def test_an_adapter_is_tried_on_an_array_too():
    code = "def f(x):\n    return x.repeat(2, 0)\nf(ops.ones((2,), ms.float32)), f(np.ones(2))\n"
    assert verdicts(planned(code)) == ["matches"]


def test_a_class_that_a_subclass_replaces():
    old = """
        class Block(nn.Cell):
            layer = nn.Dense
            def __init__(self):
                self.head = self.layer(2, 3)
        class Own(nn.Cell):
            def __init__(self, a, b): ...
        class Other(Block):
            layer = Own
    """
    assert verdicts(edited(old, ("(2, 3)", "(2, 3, 'normal', 'zeros')"))) == ["unchecked"]


@pytest.mark.parametrize(
    ("between", "verdict"), [("", "matches"), ("ms.Model(a).train(1, data)", "unchecked")]
)
def test_a_copy_of_weights_has_to_come_before_the_training(between, verdict):
    old = f"import copy\nw = ms.load_checkpoint('a')\nms.load_param_into_net(a, w)\n{between}\nms.load_param_into_net(b, w)\n"
    sites = edited(old, ("(b, w)", "(b, copy.deepcopy(w))"))
    assert [site.verdict for site in sites if site.rewritten] == [verdict]


def test_two_alike_calls_inside_a_rewritten_one():
    code = "import mindspore.numpy as mnp\ndef grid(w, h):\n    return ops.meshgrid((mnp.arange(w), mnp.arange(h)))\n"
    assert verdicts(planned(code)) == ["matches"]


PIPELINES = [
    (PICTURE + "C.Resize(4)(image)", "differs"),
    ("C.Resize(4)(np.zeros((8, 8, 3), np.uint8))", "matches"),
    ("def run(data):\n    return data.map([C.Decode(), C.Resize(4), C.HWC2CHW()])", "matches"),
    ("def run(data):\n    return data.map([P.ToPIL(), P.Resize(4), P.ToTensor()])", "matches"),
    ("def run(data):\n    return data.map([P.ToPIL(), lambda x: x.rotate(9), P.Resize(4)])", "differs"),
    ("P.ToTensor()(np.zeros((2, 2), np.int64))", "differs"),
    (
        "import mindspore.dataset.transforms.py_transforms as T\nT.Compose([C.Resize(3)])(np.zeros((8, 8, 3), np.uint8))",
        "differs",
    ),
]


@pytest.mark.parametrize(("code", "verdict"), PIPELINES)
def test_a_pipeline_whose_imports_alone_were_changed(code, verdict):
    code = "import mindspore.dataset as ds\n" + code.replace(
        "def run(data):", "def run():\n    data = ds.ImageFolderDataset('a')"
    )
    new = NEW_IMAGES + code.replace(".py_transforms", "")
    sites = by_hand({"a.py": IMPORTS + OLD_IMAGES + code}, {"a.py": IMPORTS + new})
    assert min(verdicts(sites), key=["differs", "unchecked", "matches"].index) == verdict
    upgraded = planned({"a.py": IMPORTS + OLD_IMAGES + code})
    assert set(verdicts(upgraded)) == {"matches"}, [site.detail for site in upgraded]
    assert "numbers" in {site.basis for site in upgraded}


@pytest.mark.parametrize(
    ("old", "added"),
    [
        ("from mindspore.ops import relu\nADDED\ny = relu(x)", "def relu(x):\n    return x"),
        ("from mindspore.nn import ReLU\nADDED\ny = ReLU()(x)", "class ReLU(nn.Cell): ..."),
        ("ADDED\ny = max(x, 1)", "from mindspore.ops import max"),
        ("ADDED\ny = max(x, 1)", "def max(x, y):\n    return x"),
        ("def scale(x):\n    return x\nADDED\ny = scale(x)", "from other import scale"),
        ("from other import scale\nADDED\ny = scale(x)", "def scale(x):\n    return x"),
    ],
)
def test_a_new_import_or_definition_that_takes_over_a_name(old, added):
    found = verdicts(by_hand(old.replace("ADDED", ""), old.replace("ADDED", added)))
    assert found in (["unchecked"], ["differs"])


def test_a_new_import_or_definition_that_nothing_uses_is_no_site():
    old = "ADDED\ndef run(max, scale):\n    return max(scale)"
    added = "from mindspore.ops import max\ndef scale(x):\n    return x"
    assert by_hand(old.replace("ADDED", ""), old.replace("ADDED", added)) == []


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        ("from mindspore import float32 as kind", "from mindspore import float16 as kind", ["differs"]),
        ("from mindspore.common.dtype import float32 as kind", "from mindspore import float32 as kind", []),
        ("from one import kind", "from other import kind", ["unchecked"]),
        ("from one import *", "from other import *", ["unchecked"]),
        ("from one import kind", "from .one import kind", []),
        ("from one import kind", "", ["unchecked"]),
    ],
)
def test_a_name_that_is_not_called_and_comes_from_elsewhere(old, new, found):
    files = {"one.py": "kind = 1\n", "other.py": "kind = 2\n"}
    before, after = (files | {"model.py": f"{IMPORTS}{line}\nkinds = [kind]\n"} for line in (old, new))
    assert verdicts(by_hand(before, after)) == found


def test_a_file_that_meets_an_internal_error_is_unchecked_and_the_others_go_on(monkeypatch):
    def failing(alignment, names):
        assert alignment.old.path.name != "a.py"
        return find_sites(alignment, names)

    monkeypatch.setattr("migrate.verify.verdicts.find_sites", failing)
    monkeypatch.setattr("tests.verify.edits.faultless", list)
    code = f"{IMPORTS}layer = nn.Dense(2, 3)\n"
    first, second = planned({"a.py": code, "b.py": code})
    assert (first.verdict, second.verdict) == ("unchecked", "matches")
    assert "internal error" in first.detail


@pytest.mark.parametrize(
    ("result", "verdict"),
    [
        ("value if isinstance(value, ms.Parameter) else value.data", "matches"),
        ("value if isinstance(value, ms.Tensor) else value.data", "unchecked"),
        ("value.data if isinstance(value, ms.Parameter) else value", "unchecked"),
        ("value if isinstance(value, ms.Parameter) else value", "unchecked"),
    ],
)
def test_a_helper_for_the_data_of_a_parameter(result, verdict):
    old = "def reset(layer):\n    layer.weight.data.set_data(0)\n"
    new = old.replace("layer.weight.data", "own(layer.weight)") + f"def own(value):\n    return {result}\n"
    assert verdicts(by_hand(old, new, source="2.3")) == [verdict]
    assert verdicts(planned(old, source="2.3")) == ["matches"]


def test_a_chain_of_methods_that_became_nested_calls_is_paired_link_by_link():
    code = "def spread(find, x, n):\n    return find(x, dim=-1).values.repeat(2, 1).transpose(0, 1)\n"
    sites = planned(code, source="2.3")
    [inner] = [site for site in sites if site.operator == "Tensor.repeat"]
    assert inner.new == "_repeat_elements(find(x, dim=-1).values, 2, 1)"
    assert "differs" not in verdicts(sites)


def test_branches_that_differ_in_one_word_keep_their_partners():
    body = "if x:\n            y = self.cast(y, ms.half)\n        else:\n            y = self.cast(self.y, ms.half)"
    assert verdicts(planned(in_construct(body), source="2.3")) == ["matches"] * 2


def test_no_tensor_is_drawn_for_a_list():
    code = "def grid(x):\n    return ops.meshgrid([x / 2] * 2, indexing='ij')\n"
    assert "differs" not in verdicts(planned(code, source="2.5"))


@pytest.mark.parametrize(
    ("new", "verdict"), [("check_positive_int", "matches"), ("check_non_negative_int", "differs")]
)
def test_a_function_that_is_passed_on_as_a_value(new, verdict):
    old = "from mindspore._checkparam import Validator\nchecks = [Validator.check_positive_int]\n"
    new = f"from mindspore import _checkparam as Validator\nchecks = [Validator.{new}]\n"
    assert verdicts(by_hand(old, new)) == [verdict]


def test_branches_that_gain_a_statement_keep_their_partners():
    branch = "resize = ops.ResizeBilinear(({}.shape[1], 4))"
    body = f"if y:\n            {branch.format('x')}\n        else:\n            {branch.format('y')}\n        x = resize(x)"
    assert verdicts(planned(in_construct(body))) == ["matches"]


@pytest.mark.parametrize(
    "change",
    [("first.", "second."), ("load(1)", "load(2)")],
    ids=["another parameter", "another call"],
)
def test_two_datasets_that_are_drawn_alike_are_not_the_same(change):
    old = """
    def prepare(first, second, load):
        one = first.batch(2, pad_info={})
        return one, load(1).batch(2, pad_info={})
    """
    padded = (".batch", ".padded_batch")
    assert set(verdicts(edited(old, padded))) == {"matches"}
    assert set(verdicts(edited(old, padded, change))) != {"matches"}


def test_the_first_of_some_columns_is_not_all_of_them():
    old = "def pick(data, names):\n    return data.project(names)\n"
    assert verdicts(edited(old, ("(names)\n", "(names[0])\n"))) == ["differs"]


@pytest.mark.parametrize(
    ("body", "change"),
    [
        ("x = [p - y * g for p, g in x]", ("for p, g", "for q, g")),
        ("x = [p - y * g for p, g in x]", ("for p, g", "for y, g")),
        (
            "total = y * 2\n        x += total",
            ("total = y * 2\n        x +=", "self = y * 2\n        x = x +"),
        ),
    ],
)
def test_a_renamed_variable_has_to_be_renamed_where_it_is_read(body, change):
    assert {"differs", "unchecked"} & set(verdicts(edited(in_construct(body), change)))


SPLITTER = """
def cut(x, axis, count):
    if {test}:
        return {result}
    return ops.Split(axis, count)(x)
"""


def test_a_branch_of_a_new_function_that_no_trial_takes_is_not_checked():
    old = in_construct("x = ops.split(x, 1, 2)")
    new = in_construct("x = cut(x, 1, 2)") + SPLITTER.format(test="x.shape[0] > 1000", result="x")
    [site] = by_hand(old, new)
    assert (site.verdict, site.detail) == ("unchecked", "no trial made `x.shape[0] > 1000` True")


def test_several_sites_may_share_out_the_branches():
    old = in_construct("x = ops.split(x, 1, 2), ops.split(y, 0, 2)")
    new = old.replace("ops.split", "cut") + SPLITTER.format(test="axis == 0", result="ops.Split(0, count)(x)")
    assert verdicts(by_hand(old, new)) == ["matches"] * 2


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        (("", ""), "matches"),
        (("valid_dataset_sink_mode=True", "valid_dataset_sink_mode=False"), "unchecked"),
        (("Model.fit", "Model.predict"), "unchecked"),
    ],
)
def test_only_an_untouched_adapter_is_trusted_where_no_trial_goes(change, verdict):
    old = IMPORTS + "def run(model, data):\n    model.train(1, data, callbacks=[])\n"
    new, _ = upgrade(old)
    assert change[0] in new
    assert verdicts(by_hand({"m.py": old}, {"m.py": new.replace(*change)})) == [verdict]


HELPER, MAIN = "def helper():\n    return 1\n", "def main():\n    return helper()\n"
BASE, HEIR = "class Base(nn.Cell):\n    pass\n", "class Heir(Base):\n    pass\n"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (HELPER + MAIN + "main()\n", MAIN + HELPER + "main()\n", []),
        (HELPER + MAIN + "main()\n", MAIN + "main()\n" + HELPER, ["unchecked"]),
        (HELPER + "size = 2\n", "size = 2\n" + HELPER, []),
        (BASE + HEIR, HEIR + BASE, ["unchecked"]),
        ("import os\nhere = os.getcwd()\n", "here = os.getcwd()\nimport os\n", ["unchecked"]),
        ("import os\nsize = 2\n", "size = 2\nimport os\n", []),
    ],
)
def test_an_import_or_a_definition_may_not_move_behind_its_use(old, new, expected):
    assert verdicts(by_hand(old, new)) == expected


GRAPH = "ms.set_context(mode=ms.GRAPH_MODE)\n"
MAKE, RUN = "net = nn.ReLU()\n", "print(net(Tensor([1.0])))\n"


@pytest.mark.parametrize(
    ("new", "verdict"),
    [
        (MAKE + GRAPH + RUN, "matches"),
        (MAKE + RUN + GRAPH, "unchecked"),
        (MAKE + GRAPH.replace("ms.GRAPH", "other.GRAPH") + RUN, "unchecked"),
    ],
)
def test_a_mode_has_to_be_set_before_a_network_runs(new, verdict):
    assert verdicts(by_hand(MAKE + RUN, new)) == [verdict]


def test_a_new_global_store_is_an_edit():
    old = "rate = 1\ndef step():\n    return 2\n"
    assert "unchecked" in verdicts(edited(old, ("    return", "    global rate\n    rate = 0\n    return")))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("ops.cast(x % 2, ms.float32)", "x % 2"),
        ("x.astype(ms.float32)", "x"),
        ("ops.split(x, 1, 2)", "ops.Split(1, 2)(x.astype(ms.float32))"),
    ],
)
def test_a_cast_to_float32_counts_for_a_tensor_of_unknown_dtype(old, new):
    found = verdicts(by_hand(in_construct(f"x = {old}"), in_construct(f"x = {new}")))
    assert found
    assert set(found) != {"matches"}


def test_images_of_a_batch_are_told_apart():
    old = in_construct("x = ops.ResizeBilinear((4, 6))(x)")
    assert verdicts(by_hand(old, in_construct("x = ops.ResizeBilinearV2()(x, (4, 6))[::-1]"))) == ["differs"]


@pytest.mark.parametrize(("start", "verdict"), [("super().__init__()", "matches"), ("0", "differs")])
def test_a_new_cell_has_to_set_up_its_base(start, verdict):
    cell = f"""
class Cut(nn.Cell):
    def __init__(self):
        {start}
        self.split = ops.Split(1, 2)

    def construct(self, x):
        return self.split(x)
"""
    old = in_construct("x = ops.split(x, 1, 2)")
    assert verdicts(by_hand(old, in_construct("x = Cut()(x)") + cell)) == [verdict]


def in_function(body):
    return f"def run(x, y):\n    {body}\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("ops.split(x, 1, 2)", "ops.Split(1, 2)(ops.clip_by_value(x, -6, 6))"),
        ("ops.sqrt(ops.square(x) + 1e-12)", "ops.sqrt(ops.square(x))"),
        ("ops.div(x, y + 1e-9)", "ops.div(x, y)"),
        ("ops.cast(x, ms.int64)", "ops.cast(x, ms.int8)"),
        ("ops.split(x, 3, 2)", "ops.Split(-1, 2)(x)"),
        ("ops.mul(x, y)", "ops.mul(x, y.reshape(x.shape))"),
        ("nn.Dense(x, y)", "nn.Dense(min(x, 512), y, 'normal', 'zeros')"),
        ("nn.Dense(x, y)", "nn.Dense(max(x, 2), y, 'normal', 'zeros')"),
    ],
)
def test_an_edit_that_matters_only_for_some_values_is_no_match(old, new):
    [site] = by_hand(in_function(f"return {old}"), in_function(f"return {new}"))[:1]
    assert (site.verdict, site.detail[:28]) == ("unchecked", "for some kinds of value only")


@pytest.mark.parametrize(
    ("new", "verdict"), [("nn.Dropout(p=0.5)(x)", "matches"), ("ops.dropout(x)", "differs")]
)
def test_a_dropout_layer_rests_during_evaluation(new, verdict):
    assert verdicts(by_hand(in_function("return nn.Dropout(0.5)(x)"), in_function(f"return {new}"))) == [
        verdict
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "nn.ResizeBilinear()(next(x), scale_factor=2)",
            "ops.ResizeBilinearV2()(next(x), (next(x).shape[2] * 2, next(x).shape[3] * 2))",
        ),
        ("ops.pow(x.pop(), x.pop(0))", "ops.pow(exponent=x.pop(0), input=x.pop())"),
    ],
    ids=["repeated", "reordered"],
)
def test_a_call_with_side_effects_has_to_run_as_it_did(old, new):
    [site] = by_hand(in_function(f"return {old}"), in_function(f"return {new}"))
    assert site.verdict == "unchecked"
    assert "side effects" in site.detail


@pytest.mark.parametrize(
    ("size", "between", "verdict"),
    [
        ("y.size", "y.other = (8, 8)", "matches"),
        ("y.size", "y.size = (8, 8)", "unchecked"),
        ("(y[0], 4)", "y[0] = 8", "unchecked"),
    ],
)
def test_a_setting_that_is_read_later_must_not_have_changed(size, between, verdict):
    old = f"resize = ops.ResizeBilinear({size})\n    {between}\n    return resize(x)"
    new = f"resize = ops.ResizeBilinearV2()\n    {between}\n    return resize(x, {size})"
    assert verdicts(by_hand(in_function(old), in_function(new))) == [verdict]


@pytest.mark.parametrize(
    "setting",
    ["\n    def turn(self):\n        self.axis = 1\n", "\nNet().axis = 0\n"],
    ids=["by a method", "from outside"],
)
@pytest.mark.parametrize(("axis", "verdict"), [("self.axis", "matches"), ("1", "differs")])
def test_a_field_that_is_set_again_is_no_constant(setting, axis, verdict):
    first = int("Net()" in setting)
    start = f"class Net(nn.Cell):\n    def __init__(self):\n        self.axis = {first}\n"
    old = f"{start}    def construct(self, x):\n        return ops.split(x, self.axis, 2)\n{setting}"
    new = old.replace("ops.split(x, self.axis, 2)", f"ops.Split({axis}, 2)(x)")
    assert verdicts(by_hand(old, new)) == [verdict]


SEEDING, DEFINING = IMPORTS + "ms.set_seed(1)\n", IMPORTS + "def helper():\n    pass\n"
IMPORTING = IMPORTS + "import other\n"
USING = IMPORTS + "from other import act\nprint(act(1))\n"


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ((IMPORTING, SEEDING), (IMPORTS, SEEDING), "runs code"),
        ((IMPORTS, SEEDING), (IMPORTING, SEEDING), "runs code"),
        ((IMPORTING, DEFINING), (IMPORTS, DEFINING), None),
        ((IMPORTING, DEFINING), (IMPORTING,), "is gone"),
        (
            (USING, "from mindspore.ops import relu as act\n"),
            (USING, "from mindspore.ops import tanh as act\n"),
            "other files",
        ),
        ((USING, "from mindspore.ops import relu as act\n"), (USING, "import mindspore\n"), "other files"),
        (
            (USING, "from mindspore.ops.functional import relu as act\n"),
            (USING, "from mindspore.ops import relu as act\n"),
            None,
        ),
    ],
)
def test_an_import_may_matter_beyond_its_own_file(old, new, reason):
    sites = by_hand(*(dict(zip(("main.py", "other.py"), texts, strict=False)) for texts in (old, new)))
    assert verdicts(sites) == ["unchecked"] * bool(reason)
    assert all(reason in site.detail for site in sites)
