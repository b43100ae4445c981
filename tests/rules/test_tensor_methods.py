"""Tensor method rules say nothing only where the receiver is no Tensor or the change cannot reach it."""

import pytest

from tests.helpers import assert_reported, assert_unchanged, assert_upgraded, upgrade

QUIET = {"ignore": ("default-mode", "int64-indices")}


def program(body):
    lines = "".join(f"    {line}\n" for line in body.split("\n"))
    return f"import numpy as np\nfrom mindspore import Tensor, ops\n\ndef f(x: Tensor, n, other):\n{lines}"


@pytest.mark.parametrize(
    "body",
    [
        "np.ones(3).repeat(2), x.asnumpy().repeat(2, axis=0), np.ones(3).max(0), np.ones(3).item(1)",
        "'a,b'.split(',', 1), other.split(), other.split(','), other.split(n, 'a'), other.repeat(1, 2, 3)",
        "x.max(), x.max(axis=1), x.max((0, 1)), x.max(1, keepdims=True), x.max(None), x.min(keepdims=False)",
        "x.argmax(1), x.argmin(), x.prod(), x.prod(1, True), x.median(axis=1)",
        "x.clip(0, 1), x.clip(x, x), x.clip(min=0), x.clip(None, x)",
        "x.item(), x.item().is_integer(), x.item() + 1",
        "x.transpose(1, 0), x.transpose(0, 2, 1), x.transpose((0, 1))",
        "x.add(x), x.swapaxes(0, 1), x.unique_consecutive(True, True, 0)",
        "flat = x.reshape(-1).copy()\nflat[0] = 1",
        "x = x.reshape(-1)\nx = x + 1\nx[0] = 1",
        "fresh = x + 1\nflat = fresh.reshape(-1)\nflat[0] = 1\nreturn flat",
        "a = x + 1\nfor i in n:\n    a = a + 1\n    b = a.T\n    b[i] = 1\n    a = b.T\nreturn a",
        "a = x + 1\na = a.reshape(-1)\na[0] = 1\nreturn a",
        "other.max(x), other.max(x, 1), other.repeat(x), other.item('key'), other.prod(x), other.split(n)",
        "other.transpose(1, 0), other.transpose(n, 2), other.transpose(x, n), other.argmax(), x.argmax(None)",
        "scores, labels = other.max(-1)\nbest, _ = x.max(1)\nreturn scores, labels, best",
        "x.expand((-1, 3)), x.squeeze(0), x.squeeze((0, 1)), np.ones(1).squeeze(())",
        "x.masked_fill(other, 1.0), x.masked_fill(other, x), x.masked_fill(other, float(np.float32(1)))",
        "value = x.item()\nreturn value + 1, other.item().get('key'), (value * x).asnumpy()",
        "y = x * 2\na = y.asnumpy()\na[0] = 1\nreturn a, y.shape",
        "y = x * 2\na = y.asnumpy() + 1\na[0] = 1\nreturn y",
        "y = Tensor([1.0])\na = y.asnumpy()\na[0] = 2\nreturn y",
        "y = x * 2\nfor i in n:\n    y = y.asnumpy()\n    y[i] = 0\n    y = Tensor(y) * 2",
        "flat = np.ones(4).reshape(2, 2)\nflat[0] = 1",
    ],
)
def test_left_alone(body):
    assert_unchanged(program(body), **QUIET)


@pytest.mark.parametrize("source", [None, "2.10"])
def test_calls_that_may_be_new_are_left_alone(source):
    code = program("x.repeat(2, 1), x.max(1), x.split(2, 1), x.norm(1), x.transpose(0, 1), x.bernoulli()")
    assert_unchanged(code, source=source)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("x.repeat(2, axis=0)", "x.repeat_interleave(2, 0)"),
        ("x.split(output_num=2)", "ops.Split(0, output_num=2)(x)"),
        ("x.norm(axis=1)", "ops.LpNorm(axis=1)(x)"),
        ("x.median(global_median=True)", "ops.Median(global_median=True, axis=0)(x)"),
        ("x.argmax(axis=None)", "x.reshape(-1).argmax(0)"),
        ("x.prod(keep_dims=True)", "ops.prod(x, keep_dims=True)"),
        ("x.div(value=n, rounding_mode='floor')", "x.div(n, rounding_mode='floor')"),
        ("x.addcmul(value=n, x2=other, x1=x)", "x.addcmul(x, other, n)"),
    ],
)
def test_an_old_keyword_needs_no_source_release(before, after):
    assert_upgraded(program(before), program(after), source=None, **QUIET)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("(x + 1).repeat(2, 0).repeat(3, 1)", "(x + 1).repeat_interleave(2, 0).repeat_interleave(3, 1)"),
        ("x.clip(xmin=x, xmax=1)", "ops.clip_by_value(x, x, 1)"),
        ("ops.argmax(x, 0).clip(0, 1.5)", "ops.clip_by_value(ops.argmax(x, 0), 0, 1.5)"),
        ("(x * 2).item(len(x) - 1)", "(x * 2).reshape(-1)[len(x) - 1]"),
    ],
)
def test_edits_nest_and_follow_each_other(before, after):
    assert_upgraded(program(before), program(after), **QUIET)


def test_a_keyword_of_no_other_library_shows_the_receiver():
    assert_upgraded(program("other.clip(xmin=0, xmax=1)"), program("other.clip(0, 1)"))


def test_an_unknown_receiver_is_reported_once_the_source_release_is_named():
    code = program("other.add(y=n)")
    assert_reported(code, "tensor-keywords", "may be a Tensor")
    assert_unchanged(code, source=None)


def test_an_indexed_item_keeps_the_type_that_its_release_gave():
    code = program("x.item(3)")
    assert_upgraded(code, program("x.reshape(-1)[3]"), source="2.2")
    assert_upgraded(code, program("x.asnumpy().item(3)"), source="2.3")
    assert_reported(code, "tensor-item-index", "--from", source=None)


@pytest.mark.parametrize(("body", "target"), [("x.repeat(2)", "2.5"), ("x.mul(value=n), x.max(1)", "2.4")])
def test_a_target_before_the_change_gets_no_edit(body, target):
    assert_unchanged(program(body), source="2.0", target=target)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("other.max(1), other.min(-1, True)", "other.max(axis=1), other.min(axis=-1, keepdims=True)"),
        ("other.prod(axis=1)", "other.prod(1)"),
        ("x.prod(n)", "ops.prod(x, n)"),
        ("x.transpose(n, other), x.transpose(0, -1)", "x.transpose((n, other)), x.transpose((0, -1))"),
        ("(x if n else np.ones(2)).transpose(0, 1)", "(x if n else np.ones(2)).transpose((0, 1))"),
        ("x.argmax(keepdims=True)", "x.reshape(-1).argmax(0)"),
        ("v = x.item()\nreturn v.asnumpy()", "v = x.reshape(())\nreturn v.asnumpy()"),
        ("v = [x.item()]\n(-v[0] / 2).asnumpy()", "v = [x.reshape(())]\n(-v[0] / 2).asnumpy()"),
        ("ops.exp(x.item()), ops.abs(x.item())", "ops.exp(x.reshape(())), ops.abs(x.reshape(()))"),
        (
            "low = -np.finfo(n).max / 2\nother.masked_fill(x, value=low)",
            "low = -np.finfo(n).max / 2\nother.masked_fill(x, value=float(low))",
        ),
        ("v = x.T\nv[0] = 1", "v = x.T.copy()\nv[0] = 1"),
        ("v = ops.expand_dims(x, 0)\nv[0][1] += 1", "v = ops.expand_dims(x, 0).copy()\nv[0][1] += 1"),
        ("a = x + 1\nb = a.T\nb[0] = 1\na = a * 2", "a = x + 1\nb = a.T.copy()\nb[0] = 1\na = a * 2"),
    ],
)
def test_edits_in_place(before, after):
    assert_upgraded(program(before), program(after), **QUIET)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("other.repeat(2, axis=0).repeat(n)", "_repeat_elements(_repeat_elements(other, 2, axis=0), n)"),
        ("other.transpose(0, 1)", "_reorder_axes(other, 0, 1)"),
        ("other.split(n, 2)", "_split_evenly(other, n, 2)"),
        ("other.split(1)", "_split_evenly(other, 1)"),
        ("other.max(n)", "_max_values(other, n)"),
        ("other.min(keepdims=True)", "_min_of_all(other, keepdims=True)"),
        ("other.argmax(axis=None)", "_flat_argmax(other, axis=None)"),
        ("other.prod((0, 1))", "_product(other, (0, 1))"),
        ("x.item(n)", "_tensor_at(x, n)"),
        ("other.item().asnumpy()", "_scalar_tensor(other).asnumpy()"),
        ("other.clip(x, 1)", "_clip_between(other, x, 1)"),
        ("x.squeeze(tuple(n))", "_squeeze_axes(x, tuple(n))"),
        ("x.masked_fill(x, n or np.float32(1))", "x.masked_fill(x, _plain_float(n or np.float32(1)))"),
        ("v = other.T\nv[0] = 1", "v = _unshared(other.T)\nv[0] = 1"),
    ],
)
def test_what_cannot_be_told_gets_an_adapter_or_else_a_finding(before, after):
    text, result = upgrade(program(before), **QUIET)
    assert text.endswith(program(after).partition("\n\n")[2])
    assert not result.remaining
    text, result = upgrade(program(before), adapters=False, **QUIET)
    assert text == program(before)
    assert result.remaining


@pytest.mark.parametrize("source", [None, "2.10"])
def test_an_unknown_receiver_may_be_right_for_the_target(source):
    code = program("other.repeat(2, axis=0), other.prod(axis=1), other.item(1), other.argmax(axis=None)")
    assert_unchanged(code, source=source)


def test_a_method_of_the_project_keeps_its_own_arguments():
    own = "class Span:\n    def max(self, limit): ...\n"
    assert "    _max_values(other, 1)\n" in upgrade(program("other.max(1)") + own)[0]
    assert_unchanged(program("Span().max(1)") + own)


def test_an_operator_under_a_methods_name_does_not_make_its_cell_a_tensor():
    assert_unchanged(
        """
        from mindspore import nn, ops
        class Net(nn.Cell):
            def __init__(self):
                self.argmax_with_value, self.split = ops.ArgMaxWithValue(1), make()
            def construct(self, x):
                return self.argmax_with_value(x), self.split(x, output_num=2)
        """,
        **QUIET,
    )


def test_a_pair_that_may_be_two_columns_is_reported():
    assert_reported(program("left, top = x.min(0)\nreturn left, top"), "tensor-max-pair", "pair")


@pytest.mark.parametrize(
    "write",
    [
        "a *= 2",
        "a[0][1] = 2",
        "row = a[0]\nrow[1] = 2",
        "a.fill(0)",
        "np.clip(a, 0, 1, out=a)",
        "np.random.shuffle(a)",
        "def blank(rows):\n    rows[0] = 0\nblank(a)",
    ],
)
def test_a_write_into_asnumpy_goes_to_a_copy(write):
    body = f"y = x * 2\na = y.asnumpy(){{}}\n{write}\nreturn y"
    assert_upgraded(program(body.format("")), program(body.format(".copy()")), source="2.7")
    assert_unchanged(program(body.format("")), source="2.8")


def test_a_write_into_asnumpy_is_followed_out_to_the_caller():
    code = "import mindspore as ms\ndef show(t):\n    a = t.asnumpy(){}\n    a *= 255\n"
    code += "image = ms.Tensor([1.0]) / 2\nshow(image)\n"
    assert_unchanged(code.format(""), source="2.7")
    code += "print(image)\n"
    assert_upgraded(code.format(""), code.format(".copy()"), source="2.7")


def test_a_write_that_may_be_meant_for_the_tensor_is_reported():
    assert_reported(program("a = x.asnumpy()\na[0] = 1"), "write-to-asnumpy", "made from data")
    assert_unchanged(program("a = x.asnumpy().copy()\na[0] = 1"))


def test_an_initialiser_fills_an_array():
    assert_unchanged(
        """
        from mindspore.common.initializer import Initializer
        class Ones(Initializer):
            def _initialize(self, arr):
                flat = arr.reshape(-1)
                flat[:] = 1
        """
    )


def test_a_lost_method_is_reported_on_an_unknown_receiver():
    code = program("other.exec_checkpoint_graph()")
    assert_reported(code, "removed-name", "may be a Cell")
    assert_reported(code, "removed-name", "may be a Cell", source=None)


def test_a_write_into_a_copy_that_a_helper_makes_leaves_the_array_alone():
    helper = "def draw(image):\n    image = image.copy() if image.ndim else load()\n    image[0] = 1\n"
    assert_unchanged(program("y = x + 1\ndraw(y.asnumpy())\nprint(y)") + helper)
