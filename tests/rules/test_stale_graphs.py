"""Writes that compiled code no longer sees. fixtures/cases runs the edits on real releases."""

import pytest

from tests.helpers import assert_reported, assert_unchanged, assert_upgraded, upgrade, upgrade_project

RULE = "set-data-after-compile"
IMPORTS = "import mindspore as ms\nfrom mindspore import Tensor, nn\n"
START = f"""{IMPORTS}ms.set_context(mode=ms.PYNATIVE_MODE)
net = nn.PReLU()
sgd = nn.SGD(net.trainable_params(), 0.1)
step = nn.TrainOneStepCell(net, sgd)
"""
WRITE = "sgd.learning_rate.set_data(Tensor(0.5))"
LOAD = "ms.load_param_into_net(net, ms.load_checkpoint('a'))"
GRAPH = START.replace("PYNATIVE", "GRAPH")
JIT = "@ms.jit\ndef predict(x):\n    return net(x)\n"


@pytest.mark.parametrize(
    "code",
    [
        f"{START}{WRITE}\nfor x in rows:\n    step(x)\n",
        f"{START}{LOAD}\nms.Model(step).train(1, rows, dataset_sink_mode=False)\n",
        f"{START}step(x)\n{LOAD}\nprint(net(x))\n",
        f"{START}if resume:\n    {LOAD}\nelse:\n    step(x)\nstep(x)\n",
        f"{START}for fold in folds:\n    net = nn.PReLU()\n    {LOAD}\n    nn.TrainOneStepCell(net, sgd)(x)\n",
        f"{GRAPH}for x in rows:\n    {WRITE}\n    step(x)\n",
        f"{START}for x in rows:\n    {WRITE}\n    ms.ms_memory_recycle()\n    step(x)\n",
        f"{START}for x in rows:\n    net.w = ms.Parameter(x)\n    state.last = Tensor(x)\n    step(x)\n",
        f"""{START}class Meter:
    def update(self, value):
        self.value = value
meter = Meter()
meter.update(ms.Parameter(x))
for x in rows:
    meter.update(step(x))
""",
        f"""{START}class Net(nn.Cell):
    def __init__(self):
        self.act = nn.PReLU()
        self.reset()
    def reset(self):
        for p in self.get_parameters():
            p.set_data(Tensor([1.0]))
for x in rows:
    step(x)
    other = Net()
""",
    ],
)
def test_writes_that_no_graph_misses(code):
    assert_unchanged(code)


@pytest.mark.parametrize(
    ("code", "edited"),
    [
        (f"{START}step(x)\n{WRITE}\nstep(x)\n", "_set_data(sgd.learning_rate, Tensor(0.5))"),
        (f"{START}while True:\n    sgd.momentum = Tensor(0.5)\n    step(x)\n", "_set_data(sgd.momentum, T"),
        (f"{START}def rewind():\n    {LOAD}\nstep(x)\nrewind()\nstep(x)\n", "    _load_param_into_net(net, "),
        (f"{GRAPH}{JIT}for x in rows:\n    {LOAD}\n    predict(x)\n", "    _load_param_into_net(net, "),
        (f"{START}def set_rate(sgd):\n    {WRITE}\n", "    _set_data(sgd.learning_rate, "),
    ],
)
def test_a_write_between_runs_goes_into_the_old_memory(code, edited):
    text, result = upgrade(code)
    assert edited in text
    assert result.remaining == []
    assert_reported(code, RULE, adapters=False)
    assert_unchanged(code, target="2.2")


def test_graph_mode_changed_later():
    code = f"{GRAPH}{JIT}for x in rows:\n    {LOAD}\n    predict(x)\n"
    assert_unchanged(code, target="2.7")
    assert "_load_param_into_net" in upgrade(code, source="2.7")[0]


def test_code_since_the_first_change_is_edited_only_where_a_jit_function_runs():
    code = f"{START}{JIT}for x in rows:\n    {LOAD}\n    step(x)\n"
    assert_unchanged(code, source="2.5", select=[RULE])
    assert "_load_param_into_net" in upgrade(code.replace("step(x)", "predict(x)"), source="2.5")[0]


def test_a_helper_in_another_file():
    helper = f"{IMPORTS}def clip(net):\n    for p in net.get_parameters():\n        p.set_data(p / 2)\n"
    main = f"from helper import clip\n{START}for x in rows:\n    step(x)\n    clip(net)\n"
    assert "_set_data(p, p / 2)" in upgrade_project({"helper.py": helper, "main.py": main})[0]["helper.py"]


@pytest.mark.parametrize(
    ("before", "value"), [("saved = net.w.asnumpy()\n", "Tensor(saved)"), ("other = nn.PReLU()\n", "other.w")]
)
def test_memory_that_may_be_shared_is_not_overwritten(before, value):
    loop = f"{before}for x in rows:\n    step(x)\n    for p in net.get_parameters():\n        p.set_data({value})\n"
    assert_upgraded(START + loop, f"{START}{loop}    ms.ms_memory_recycle()\n")


def test_an_optimizer_in_a_compiled_branch_never_saw_the_write():
    code = f"{START}@ms.jit\ndef update(g):\n    if {{}}:\n        sgd(g)\nfor g in grads:\n    {WRITE}\n    update(g)\n"
    assert_unchanged(code.format("ms.ops.isfinite(net.w)"))
    assert_reported(code.format("is_finite(g)"), RULE, "branch")
