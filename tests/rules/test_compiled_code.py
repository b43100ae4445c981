"""Augmented assignments, dict results, the default mode and `jit`."""

from textwrap import indent

import pytest

from tests.helpers import assert_reported, assert_unchanged, assert_upgraded, upgrade, upgrade_project

IMPORTS = "import mindspore as ms\nfrom mindspore import nn, ops\n"
START = f"{IMPORTS}ms.set_context(mode=ms.GRAPH_MODE)\n"


def cell(body, start=START):
    return (
        f"{start}class Net(nn.Cell):\n"
        "    def __init__(self, block):\n"
        "        self.norm, self.relu, self.block = nn.BatchNorm2d(3), nn.ReLU(), block\n"
        "        self.zero, self.names = ms.Tensor(0.0), ['a']\n"
        f"    def construct(self, x, other):\n{indent(body, ' ' * 8)}\n"
    )


@pytest.mark.parametrize(
    "body",
    [
        "other += [x]",
        "other += ops.Split(0, 2)(x)\nreturn other",
        "parts = ops.Split(0, 2)(x)\nother += parts[1:]\nreturn other",
        "outs = ()\nouts += ops.Split(0, 2)(x)",
        "names = self.names\nnames += other",
        "count = 0\nfor _ in other:\n    count += 1",
        "size = x.shape[0]\nsize *= 2",
        "self.zero += x",
        "y = ops.abs(x)\nx[0] += 1",
        "y = ops.abs(x)\nx **= 2",
    ],
)
def test_lists_and_numbers_stay(body):
    assert_unchanged(cell(body))


@pytest.mark.parametrize(
    ("before", "old", "new"),
    [
        ("", "x += 1", "x = x + 1"),
        ("", "x -= other", "x = x - other"),
        ("y = self.zero\n", "y += x", "y = y + x"),
        ("y = self.norm(x)\nkept = y\n", "y += x", "y = y + x"),
        ("y = self.norm(x)\n", "y += self.relu(y)", "y = y + self.relu(y)"),
        ("y = self.relu(x)\n", "y += 1", "y = y + 1"),
        ("y = ops.cast(x, ms.float32)\n", "y *= 2", "y = y * 2"),
        ("y = ms.Tensor([0.0])\n", "y += x", "y = y + x"),
        ("y = self.block(x)\n", "y += ops.abs(x)", "y = y + ops.abs(x)"),
        ("y = 0\nfor _ in range(2):\n    ", "y += self.zero", "y = y + self.zero"),
        ("y = self.zero\n", "y -= x - 1", "y = y - (x - 1)"),
        ("y = self.zero\n", "y+=x * 2  # 注释", "y = y + x * 2  # 注释"),
        ("y = self.zero\n", "y /= (x * 2)", "y = y / (x * 2)"),
        ("y = self.zero\n", "y *= (x) + (1)", "y = y * ((x) + (1))"),
        ("y = self.zero\n", "y += x if other else 1", "y = y + (x if other else 1)"),
    ],
)
def test_a_tensor_that_something_else_holds_is_rebound(before, old, new):
    assert_upgraded(cell(before + old), cell(before + new))


def test_a_fresh_value_changes_too_since_it_would_keep_its_dtype():
    assert_upgraded(cell("y = self.zero\ny += x\ny *= 2"), cell("y = self.zero\ny = y + x\ny = y * 2"))


def test_updates_are_not_in_place_before_2_8():
    assert_unchanged(cell("x += 1"), target="2.7")


HELPER = "def shift(x):\n    y = ops.abs(x)\n    x {} y\n    return x\n"


def test_a_function_that_is_never_compiled_stays():
    assert_unchanged(START + HELPER.format("+="))


@pytest.mark.parametrize(
    "code",
    [
        f"{START}@ms.jit\n{HELPER}",
        f"{START}{HELPER}fast = ms.jit(shift)\n",
        f"{START}step = ops.MultitypeFuncGraph('step')\n@step.register('Tensor')\n{HELPER}",
        cell("return shift(x)", START + HELPER),
        f"{START}{HELPER}grad = ms.grad(shift)\n@ms.jit\ndef step(x):\n    return grad(x)\n",
    ],
)
def test_other_compiled_functions(code):
    assert_upgraded(code.format("+="), code.format("= x +"), source="2.0")


def test_a_helper_that_another_file_compiles():
    net = cell("return shift(x)", f"{START}from helper import shift\n")
    texts, _ = upgrade_project({"helper.py": IMPORTS + HELPER.format("+="), "net.py": net})
    assert texts["helper.py"] == IMPORTS + HELPER.format("= x +")


def test_a_dict_only_matters_where_python_receives_it():
    heads = cell("return {'x': x}")
    assert_unchanged(
        f"{heads}class Outer(nn.Cell):\n    def __init__(self):\n        self.heads = Net(None)\n"
    )
    assert_unchanged(heads.replace("GRAPH", "PYNATIVE"))
    assert_reported(f"{heads}def build():\n    return Net(None)\nms.Model(build())\n", "graph-dict-result")


@pytest.mark.parametrize("source", ["1.2", "2.0", None])
def test_the_default_mode_of_other_releases_was_pynative(source):
    assert not upgrade(cell("return x", IMPORTS) + "Net(None)(1, 2)\n", source=source)[1].findings


def test_jit_arguments():
    assert_unchanged(f"{START}ms.jit(f, hash_args=key)\n", source="2.3", target="2.5")
    assert_upgraded(f"{START}ms.jit(fn=f, mode='PSJit')\n", f"{START}ms.jit(function=f)\n", source=None)
    assert_reported(f"{START}ms.jit(f, jit_config=config)\n", "jit-arguments", "jit_config", source="2.3")
    assert_reported(f"{START}ms.jit(f, mode=mode)\n", "jit-arguments", "not known", source="2.3")


def test_a_discarded_argument_does_not_hold_up_the_rename():
    text, result = upgrade(f"{START}ms.ms_function(f, input_signature=shapes)\n")
    assert text == f"{START}ms.jit(f, input_signature=shapes)\n"
    assert [finding.rule for finding in result.remaining] == ["jit-arguments"]


@pytest.mark.parametrize("body", ["other += 'a'", "other += self.relu(x)\nother.append(x)"])
def test_text_and_lists_that_show_themselves_stay(body):
    assert_unchanged(cell(body))


def test_parameters_that_are_updated_in_a_loop():
    loop = "for weight in self.trainable_params():\n    weight {} 0.5"
    assert_upgraded(cell(loop.format("*=")), cell(loop.format("= weight *")))


def test_a_method_that_a_base_in_another_file_compiles():
    child = f"{IMPORTS}from base import Net\nclass Child(Net):\n" + indent(HELPER, "    ")
    child = child.replace("shift(x)", "shift(self, x)")
    texts, _ = upgrade_project({"base.py": cell("return self.shift(x)"), "child.py": child.format("+=")})
    assert texts["child.py"] == child.format("= x +")


def test_a_dict_that_only_a_helper_of_construct_receives_stays():
    outer = (
        cell("return {1: x}") + "class Outer(nn.Cell):\n"
        "    def __init__(self):\n        self.heads = Net(None)\n"
        "    def features(self, x):\n        return self.heads(x, x)[1]\n"
        "    def construct(self, x):\n        return self.features(x)\n"
    )
    assert_unchanged(outer)
    assert_reported(f"{outer}Outer().features(data)\n", "graph-dict-result")


EITHER_MODE = f"{IMPORTS}ms.set_context(mode=chosen)\n"


def test_a_list_was_never_changed_in_place_by_the_compiler():
    assert_upgraded(cell("x += other"), cell("x = x + other"))


@pytest.mark.parametrize(("symbol", "adapter"), [("+", "_added"), ("*", "_multiplied")])
def test_what_may_be_a_list_in_pynative_mode_is_decided_at_run_time(symbol, adapter):
    text, result = upgrade(cell(f"x {symbol}= other", EITHER_MODE))
    assert f"x = {adapter}(x, other)" in text
    assert not result.remaining


def test_a_helper_that_python_gives_an_array_still_changes_it():
    helper = f"{START}import numpy as np\ndef shift(a, b):\n    a += b\nshift(np.ones(2), 1)\n"
    assert "a = _added(a, b)" in upgrade(cell("shift(ops.abs(x), 1)", helper))[0]
    assert_reported(cell("shift(ops.abs(x), 1)", helper.replace("+=", "-=")), "augmented-assignment", "array")


@pytest.mark.parametrize(
    ("before", "old", "new"),
    [
        ("y = [ops.abs(x)]\n", "y[0] += x", "y[0] = y[0] + x"),
        ("y = {'a': ops.abs(x)}\n", "y['a'] -= x - 1", "y['a'] = y['a'] - (x - 1)"),
        ("y = ops.cast(x, ms.int32)\n", "y[:, 0] *= 0.5", "y[:, 0] = y[:, 0] * 0.5"),
        ("", "self.zero += ops.abs(x)", "self.zero = self.zero + ops.abs(x)"),
    ],
)
def test_items_and_attributes_as_targets(before, old, new):
    assert_upgraded(cell(before + old), cell(before + new), source="2.2")


def test_an_index_with_an_effect_is_not_computed_twice():
    assert_reported(cell("y = [ops.abs(x)]\ny[next(other)] += x"), "augmented-assignment", "twice")
    assert_unchanged(cell("y = ops.cast(x, ms.float32)\ny[0] *= 0.5"))


RUN = "def main():\n    return Net(None)(1, 2)\n"
GRAPH = "ms.set_context(mode=ms.GRAPH_MODE)"


def test_each_script_that_runs_a_network_gets_its_old_mode():
    main = "if __name__ == '__main__':\n    {}main()\n"
    script = f"import mindspore as ms\nfrom net import main\n{main}"
    files = {
        "net.py": cell("return x", IMPORTS) + RUN,
        "train.py": script.format(""),
        "debug.py": script.format("ms.set_context(mode=ms.PYNATIVE_MODE); "),
        "count.py": "import mindspore as ms\nfrom net import Net\nprint(Net(None).trainable_params())\n",
        "score.py": "import mindspore as ms\nfrom net import Net\nms.Model(Net(None)).eval(data)\n",
    }
    texts, result = upgrade_project(files, select=("default-mode",))
    assert texts == files | {
        "train.py": script.format(f"{GRAPH}\n    "),
        "score.py": files["score.py"].replace("Net\n", f"Net\n\n{GRAPH}\n"),
    }
    assert not result.remaining


@pytest.mark.parametrize(
    "script",
    [
        "class Wide(nn.Dense): ...\nWide(2, 2)(x)\n",
        "Runner = ms.Model  # by another name\nRunner(net).eval(data)\n",
    ],
)
def test_a_network_is_found_however_it_is_spelled(script):
    _, result = upgrade(IMPORTS + script, select=("default-mode",))
    assert [finding.rule for finding in result.findings] == ["default-mode"]


def test_the_mode_is_set_below_the_import_that_it_needs():
    head, rest = "from mindspore.nn import Cell\n", "class Net(Cell): ...\nNet()(1)\n"
    imported, mode = "from mindspore import GRAPH_MODE, set_context\n", "\nset_context(mode=GRAPH_MODE)\n"
    assert_upgraded(head + rest, imported + head + mode + rest)


def test_a_mode_that_another_package_may_set_is_reported_until_the_script_sets_one():
    code = cell("return x", IMPORTS + "import launcher\n{}launcher.start()\n") + RUN + "main()\n"
    assert_reported(code.format(""), "default-mode", "another package")
    assert_unchanged(code.format(f"{GRAPH}\n"))


def called(body, use, start=START):
    return f"{cell(body, start)}out = Net(None)(1, 2)\n{use}\n"


@pytest.mark.parametrize(
    ("body", "use"),
    [
        ("return [x, other]", "print(out[0], len(out), isinstance(out, (list, tuple)))"),
        ("return x, other", "isinstance(out, tuple)"),
        ("return x, None", "a, b = out"),
        ("return {'a': x}", "print(out['a'], out.keys())"),
    ],
)
def test_a_result_that_is_read_alike_in_either_form_stays(body, use):
    assert_unchanged(called(body, use))


@pytest.mark.parametrize(
    ("body", "use", "name"),
    [
        ("return [x, other]", "isinstance(out, tuple)", "tuple"),
        ("return [y * 2 for y in x]", "out + (1,)", "tuple"),
        ("return x, [other]", "isinstance(out[1], list)", "_as_tuples"),
        ("return x, None, other", "a, b = out", "_as_tuples"),
    ],
)
def test_python_gets_a_result_in_its_old_form(body, use, name):
    text, result = upgrade(called(body, use))
    assert f"out = {name}(Net(None)(1, 2))" in text
    assert not result.remaining
    assert_reported(called(body, use, EITHER_MODE), "graph-list-result", "mode")
    assert_unchanged(called(body, use).replace("GRAPH", "PYNATIVE"))


def test_a_dict_that_is_made_by_a_call_is_reported():
    assert_reported(called("return dict(a=x)", "a, = out"), "graph-dict-result")


def test_a_change_of_a_list_attribute_that_the_compiler_ignored():
    assert_upgraded(cell("self.names.insert(0, 'b')\nreturn x"), cell("return x"))
    assert_reported(cell("self.names.reverse()", EITHER_MODE), "graph-attribute-list", "mode")
    assert_reported(cell("names = self.names\nnames.reverse()"), "graph-attribute-list", "copy")
    assert_unchanged(cell("names = list(self.names)\nnames.reverse()"))
    assert_unchanged(cell("self.names.reverse()"), source="2.1")
    assert_unchanged(cell("self.names.insert((x, x))"))
