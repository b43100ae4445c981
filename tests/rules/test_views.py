"""Writes that reach another tensor through a view, in either direction."""

import pytest

from tests.helpers import assert_reported, assert_unchanged, assert_upgraded


def program(body):
    lines = "".join(f"    {line}\n" for line in body.split("; "))
    return f"import numpy as np\nimport mindspore as ms\nfrom mindspore import Tensor, ops\n\ndef run(x: Tensor, n):\n{lines}"


@pytest.mark.parametrize(
    "body",
    [
        "v = Tensor(np.ones(2)); v[0] = 0; return x, v",
        "v = Tensor(n); v[0] = 0; return n, v",
        "v = n.astype(np.float32); v[0] = 0; return n, v",
        "y = ops.ones(2, ms.int32); v = ops.cast(y, ms.float32); v[0] = 0; return y, v",
        "y = x + 1; v = ops.stop_gradient(y); v[0] = 0; return v",
    ],
)
def test_a_write_to_a_result_that_is_no_view_or_whose_source_is_done_with(body):
    assert_unchanged(program(body))


@pytest.mark.parametrize(
    "view",
    [
        "Tensor(x)",
        "x.astype(ms.float32)",
        "ops.cast(x, ms.float32)",
        "ops.stop_gradient(x)",
        "ops.Reshape()(x, (-1,))",
    ],
)
def test_a_write_to_a_view_that_a_function_or_a_cast_gives(view):
    body = "v = {}; v[0] = 0; return x, v"
    assert_upgraded(program(body.format(view)), program(body.format(f"{view}.copy()")))


@pytest.mark.parametrize(
    "body",
    [
        "v = x[0]; x[0] = v + 1; return x",
        "v = x[0]; x[0] = 1; return v.shape",
        "x[0] = 1; v = x[0]; return v",
        "v = x[0] + 1; x[0] = 1; return v",
        "v = x[0].sum(); x[0] = 1; return v",
        "v = x[...]; x[0] = 1; return v",
        "v = x[[0, 1]]; x[0] = 1; return v",
        "v = x[0]; x = x * 2; x[0] = 1; return v",
        "if n:;     x = x[:2]; x[0] = 1; return x",
        "v = n[0]; n[0] = 1; return v",
        "y = np.ones(2); y[0], y[1] = y[1], y[0]",
    ],
)
def test_a_write_that_overtakes_no_view_of_a_tensor(body):
    assert_unchanged(program(body))


@pytest.mark.parametrize(
    "body",
    [
        "v = x[0]{}; x[0] = x[1]; x[1] = v",
        "v = x.asnumpy(){}; x[0] = 1; return v",
        "p = ms.Parameter(x); v = p.asnumpy(){}; p[0] = 1; return v",
        "v = x[:, 2]{}; x[:, 2] -= 1; return v",
        "v = x.reshape(-1)[:2]{}; x[0] = 1; return v",
        "low, high = x[0]{}; x[0][1] = 1; return high",
        "x[0], x[1] = x[1], x[0]{}",
        "for i in range(2):;     n.append(x[0]{});     x[0] = i",
    ],
)
def test_a_view_that_is_needed_after_a_write_is_copied(body):
    before = program(body.format(""))
    assert_upgraded(before, program(body.format(".copy()")))
    assert_unchanged(before, source="2.2")


def test_a_slice_that_is_written_too_is_left_to_a_person():
    assert_reported(program("v = x[0]; x[1] = 1; v[0] = 2"), "write-under-view", "always reached")


def test_a_slice_that_a_helper_writes_is_left_to_a_person():
    code = program("v = x[0]; x[1] = 1; clear(v)") + "\ndef clear(row):\n    row[0] = 0\n"
    assert_reported(code, "write-under-view", "always reached")


def test_an_item_of_what_may_be_a_list_is_not_copied():
    code = """
    from mindspore import nn

    class Net(nn.Cell):
        def construct(self, states):
            first = states[0]
            states[0] = states[1]
            return first
    """
    assert_reported(code, "write-under-view", "not proved", ignore=["default-mode"])


def test_a_slice_of_a_field_is_copied():
    code = """
    import mindspore as ms

    class Queue:
        def __init__(self):
            self.rows = ms.Tensor([[1.0], [2.0]])

        def push(self, row):
            old = self.rows[0]{}
            self.rows[0] = row
            return old
    """
    assert_upgraded(code.format(""), code.format(".copy()"))
