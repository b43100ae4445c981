"""Operator rules: what they leave alone, what they only report, and edits beyond their own examples."""

import pytest

from tests.helpers import assert_reported, assert_unchanged, assert_upgraded, upgrade, upgrade_project


def program(body):
    lines = "".join(f"    {line}\n" for line in body.split("\n"))
    # The last line keeps both imports in use.
    return f"import mindspore as ms\nfrom mindspore import ops\n\ndef f(x, y, n):\n{lines}\nops.abs(ms.Tensor(0))\n"


def cell(init, construct):
    return (
        "import mindspore as ms\nfrom mindspore import ops\n\nclass Net(ms.nn.Cell):\n"
        f"    def __init__(self, n):\n        {init}\n\n    def construct(self, x):\n        {construct}\n"
    )


QUIET = {"ignore": ("default-mode", "int64-indices")}


@pytest.mark.parametrize(
    "body",
    [
        "ops.argmax(x, 1), ops.argmin(x, axis=0)",
        "ops.median(x, axis=1)",
        "ops.pad(x, (1, 2)), ops.pad(x, [1, -1], mode='reflect')",
        "ops.meshgrid(*x), ops.meshgrid(x, y, n)",
        "ops.conv2d(x, y, pad_mode='same', stride=(2, 1))",
        "ops.avg_pool2d(x, 2, 2)",
        "ops.interpolate(x, (3, 3)), ops.interpolate(x, None, 2.0)",
        "ops.arange(1.0, 5.0)",
        "ops.SearchSorted(), ops.SearchSorted(right=True)",
        "ops.scalar_cast(n, ms.int64), ops.ScalarCast()(n, ms.bool_)",
        "ops.less(x, 0), ops.equal(x, y), ops.Less()(n, x), ops.Xlogy()(x, y)",
        "ops.depend(x, ops.ApplyAdagradDA()(x, x, x, y, n, n, n, n))",
        "x / 2, ops.cast(x, ms.float32) / 2, ops.cast(x, ms.int32) / 2.0, len(x) / 2",
        "ops.div(ops.cast(x, ms.int32), 2, rounding_mode='trunc')",
        "ops.cast(x, ms.int32) / ops.cast(y, ms.float32)",
        "import numpy as np\nnp.arange(4) / 2, x.astype(np.int32) / 2",
        "ops.StandardNormal()((2,)), ops.standard_normal((2,), seed=0)",
        "ops.reshape(x, shape=(1,)), ops.tile(x, (1,))",
        "ops.TensorAdd(), ops.Gelu()",
    ],
)
def test_old_code_that_needs_nothing_is_left_alone(body):
    assert_unchanged(program(body), **QUIET)


@pytest.mark.parametrize(
    "body",
    [
        "ops.max(x, 1), ops.argmax(x), ops.split(x, 1, 2), ops.norm(x, 1), ops.std(x), ops.dropout(x, 0.1)",
        "ops.meshgrid(x, y), ops.pad(x, n), ops.conv2d(x, y, n), ops.vjp(n, x, y), ops.IsClose()",
        "ops.conv2d(x, y, None, 2), ops.interpolate(x, n, None, 'area')",
        "ops.AdaptiveMaxPool2D((2, 2))(x), ops.histc(x), ops.cast(x, ms.int32) / 2",
    ],
)
@pytest.mark.parametrize("source", [None, "2.10"])
def test_code_that_may_be_new_is_neither_edited_nor_reported(body, source):
    assert_unchanged(program(body), source=source)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("ops.max(x, keep_dims=True)", "ops.ArgMaxWithValue(0, keep_dims=True)(x)"),
        ("ops.split(x, output_num=2)", "ops.Split(0, output_num=2)(x)"),
        ("ops.split(x, axis=-1, output_num=4)", "ops.Split(axis=-1, output_num=4)(x)"),
        ("ops.pad(x, ((0, 0), (n, 1)))", 'ops.pad(x, (n, 1, 0, 0), mode="constant")'),
        ("ops.meshgrid([x, y], indexing='ij')", "ops.meshgrid(x, y, indexing='ij')"),
        ("ops.conv2d(x, y, 'same')", "ops.conv2d(x, y, pad_mode='same')"),
        (
            "ops.interpolate(x, sizes=(2, 4))",
            'ops.interpolate(x, size=(2, 4), mode="bilinear", align_corners=True)',
        ),
        ("ops.scalar_to_array(-1)", "ops.scalar_to_tensor(-1, ms.int32)"),
        ("ops.scalar_to_array(len(x) * 0.5)", "ops.scalar_to_tensor(len(x) * 0.5)"),
        ("ops.less(x.shape[0], y)", "ops.greater(y, x.shape[0])"),
        ("ops.DynamicShape()", "ops.TensorShape()"),
        ("ops.concat(input_x=x, axis=1)", "ops.concat(tensors=x, axis=1)"),
        ("ops.SearchSorted(False)", "ops.SearchSorted(dtype=ms.int64)"),
    ],
)
def test_a_call_that_gives_itself_away_needs_no_source_release(before, after):
    assert_upgraded(program(before), program(after), source=None, **QUIET)


@pytest.mark.parametrize(
    ("body", "rule", "reason"),
    [
        ("list(map(ops.pad, x, y))", "pad-pairs", "passed on"),
        ("ops.split(next(x), next(y), 2)", "split-arguments", "swap the order"),
        ("ops.dropout(x, 0.1, 1, 2)", "dropout-result", ""),
        ("ops.dropout(x, 0.1, n)", "dropout-result", "seed0"),
        ("ops.pad(x, n)", "pad-pairs", "negative"),
        ("ops.meshgrid(x, n)", "meshgrid-inputs", "indexing or a tensor"),
        ("ops.conv2d(x, y, 'pad', (1, 0, 2, 2))", "conv2d-arguments", "two numbers"),
        ("ops.conv2d(x, y, None, 2)", "conv2d-arguments", "already a bias"),
        ("ops.interpolate(x, sizes=n, mode=y)", "interpolate-arguments", "`mode`"),
        ("ops.interpolate(x, None, y, n)", "interpolate-arguments", "either"),
        ("ops.interpolate(x, None, None, (4,), 'asymmetric')", "interpolate-arguments", "asymmetric"),
        ("ops.vjp(n, x, y)", "vjp-result", "one tensor or several"),
        ("ops.scalar_cast(n, y)", "scalar-cast-dtype", "not known"),
        ("out, mask = ops.ReLUV2()(x)\nprint(mask)", "relu-v2", "mask"),
        ("print(ops.ReLUV2()(x))", "relu-v2", "mask"),
        ("y.append(ops.ScalarToArray())", "scalar-to-array", "passed on"),
        ("ops.random_shuffle(x, 1, 2)", "second-seed", ""),
    ],
)
def test_what_cannot_be_proved_is_reported(body, rule, reason):
    assert_reported(program(body), rule, reason)


@pytest.mark.parametrize(("source", "mode"), [("1.8", "bilinear"), ("1.9", "linear")])
def test_the_default_mode_of_interpolate_follows_the_source_release(source, mode):
    after = f'ops.interpolate(x, size=n, mode="{mode}", align_corners=True)'
    assert_upgraded(program("ops.interpolate(x, sizes=n)"), program(after), source=source, **QUIET)
    assert_reported(program("ops.interpolate(x, sizes=n)"), "interpolate-arguments", "--from", source=None)


@pytest.mark.parametrize(
    ("target", "after"),
    [("2.0", "ops.tile(input=x, multiples=n)"), ("2.10", "ops.tile(input=x, dims=n)")],
)
def test_keywords_get_the_names_that_the_target_has(target, after):
    assert_upgraded(program("ops.tile(input_x=x, multiples=n)"), program(after), target=target, **QUIET)


@pytest.mark.parametrize(
    ("body", "target"),
    [("ops.less(0, x)", "2.8"), ("ops.scalar_to_array(1.0)", "2.1"), ("ops.max(x, 1)", "1.10")],
)
def test_a_target_before_the_change_gets_no_edit(body, target):
    assert_unchanged(program(body), target=target, **QUIET)


@pytest.mark.parametrize(
    ("init", "before", "after"),
    [
        (
            "self.op = ops.Less()",
            "return self.op(0, x), self.op(x, 0)",
            "return ops.greater(x, 0), self.op(x, 0)",
        ),
        ("self.op = ops.Equal()", "return self.op(0, x)", "return self.op(x, 0)"),
        ("self.op = ops.ScalarToArray()", "return self.op(0.5)", "return ops.scalar_to_tensor(0.5)"),
        ("self.op = ops.ScalarCast()", "return self.op(x, ms.uint8)", "return self.op(x, ms.int64)"),
        (
            "self.op = ops.Div()",
            "_, index = ops.TopK()(x, 2); return self.op(index, x.shape[1]), self.op(x, 2)",
            "_, index = ops.TopK()(x, 2); return ops.RealDiv()(index, x.shape[1]), self.op(x, 2)",
        ),
    ],
)
def test_calls_of_a_stored_operator_are_followed(init, before, after):
    assert_upgraded(cell(init, before), cell(init, after), **QUIET)


def test_a_sharded_operator_is_not_bypassed():
    code = cell("self.op = ops.Less().shard(((1,),))", "return self.op(0, x)")
    assert_reported(code, "number-first", "shard strategy")


def test_a_cell_is_not_built_inside_construct():
    code = cell("pass", "pool = ops.AdaptiveMaxPool2D(2); return pool(x)")
    assert_reported(code, "adaptive-max-pool-result", "__init__")


@pytest.mark.parametrize(
    "body",
    [
        "_, value = ops.ArgMaxWithValue()(x)\nreturn ops.stack([value, y])",
        "return ops.cast(ops.argmax(x, 1), ms.int32), ops.argmax(x, 0).asnumpy()",
        "return ops.stack([ops.arange(0.0, 3.0), y]), ops.stack([ops.arange(3, dtype=ms.int32), y])",
        "return ops.argmax(x, 1), ops.arange(3), ops.ArgMinWithValue()(x)[0]",
        "return ops.stack([ops.argmax(x, 1) + 1, ops.arange(3), ops.ArgMinWithValue()(x)[0]])",
        "return ops.stack([ms.Tensor(x.argmax(1)), y])",
        "return ops.tensor_scatter_update(y, ops.argmax(x, 1), n)",
    ],
)
def test_wider_indices_that_meet_no_int32_stay(body):
    assert_unchanged(program(body))


@pytest.mark.parametrize(
    "body",
    [
        "return ops.stack((y, x.argmax(1){}))",
        "parts = [y]\nparts.append(ops.argmax(x, 1){} * 2)\nreturn ops.Concat()(parts)",
        "return ops.stack([ops.argmax(x, 1){0}, ops.arange(3){0}, y])",
    ],
)
def test_wider_indices_are_narrowed_where_they_may_meet_int32(body):
    assert_upgraded(program(body.format("")), program(body.format(".astype(ms.int32)")))


@pytest.mark.parametrize(
    ("target", "index", "cast"),
    [
        ("index, _", "index", "index = index.astype(ms.int32)"),
        ("pair", "pair[0]", "pair = pair[0].astype(ms.int32), pair[1]"),
    ],
)
def test_wider_indices_in_a_pair(target, index, cast):
    body = f"{target} = ops.ArgMaxWithValue()(x)\n{{}}y = ops.concat(({index}.reshape(-1) + 1, y))"
    assert_upgraded(program(body.format("")), program(body.format(f"{cast}\n")))


def test_a_number_of_unknown_type_becomes_a_tensor_of_that_type():
    text, _ = upgrade(program("ops.scalar_to_array(n)"))
    assert "import mindspore.numpy as mnp\n" in text
    assert "    mnp.array(n)\n" in text


def test_a_float64_number_is_not_written_where_it_would_widen_tensors():
    assert_upgraded(program("x * ops.scalar_cast(n, ms.float32)"), program("x * float(n)"), target="2.6")


def test_random_streams_matter_once_a_seed_is_set():
    assert_reported(program("ms.set_seed(1)\nops.UniformReal()((2,))"), "random-streams")


@pytest.mark.parametrize("body", ["return int(x.shape[0] / 2)", "return x.shape[0] / 2.0", "return x / 2"])
def test_compiled_division_with_one_meaning_is_left_alone(body):
    assert_unchanged(cell("pass", body), **QUIET)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("ops.meshgrid((ops.abs(x), ops.abs(y)))", 'ops.meshgrid(ops.abs(x), ops.abs(y), indexing="xy")'),
        ("ops.meshgrid([x, y])", 'ops.meshgrid(x, y, indexing="xy")'),
        ("ops.meshgrid(ops.abs(x), ops.abs(y))", "ops.meshgrid(ops.abs(x), ops.abs(y))"),
        ("ops.argmax(x, axis=0)", "ops.argmax(x, dim=0)"),
        (
            "ops.avg_pool2d(x=x, kernel_size=2, strides=2)",
            "ops.avg_pool2d(input_x=x, kernel_size=2, stride=2)",
        ),
        ("ops.abs(x).max(1, False, 0.5)", "ops.abs(x).max(axis=1, keepdims=False, initial=0.5)"),
    ],
)
def test_less_usual_forms_of_a_call(old, new):
    assert_upgraded(program(old), program(new), **QUIET)


def test_indices_from_a_method_are_integers():
    old, new = (
        cell("pass", f"return {code}".format("ops.relu(x).argmax(1)"))
        for code in ("{} / 2", "ops.RealDiv()({}, 2)")
    )
    assert_upgraded(old, new, **QUIET)
    assert_unchanged(cell("pass", "return x.asnumpy().argmax(1) / 2"), **QUIET)


def test_relabelled_inputs_are_not_reordered():
    code = "from mindspore.ops.operations import _grad_ops as G\nG.SqrtGrad()(y, dy)\n"
    assert_reported(code, "shifted-argument", "relabelled")


def test_an_import_points_to_the_use_that_holds_it_up():
    code = "from mindspore.ops.operations._inner_ops import MoeFFN\nregister(MoeFFN('gelu'))\n"
    assert_reported(code, "removed-name", "its use at line 2", source="2.2", adapters=False)


@pytest.mark.parametrize(
    ("body", "rule"),
    [
        ("ops.split(x, [1, n], 1)", "split-arguments"),
        ("ops.abs(x).split((1, 2))", "split-arguments"),
        ("ops.norm(x, 'fro')", "norm-arguments"),
        ("ops.abs(x).norm(2, (0, 1))", "norm-arguments"),
        ("ops.median(x, 1)", "median-arguments"),
        ("x / ops.max(x)", "max-min-pair"),
        ("y = ops.dropout(x, 0.1)\ny.reshape(-1)", "dropout-result"),
        ("ops.std(x) + 1e-5", "std-result"),
    ],
)
def test_a_call_that_cannot_be_old_is_not_edited(body, rule):
    assert_reported(program(body), rule, "up to date", **QUIET)


@pytest.mark.parametrize("cast", ["long()", "int()", "to(ms.int32)"])
def test_short_casts_give_integers(cast):
    old, new = (
        cell("pass", f"return ops.relu(x).{cast} / 2"),
        cell("pass", f"return ops.RealDiv()(ops.relu(x).{cast}, 2)"),
    )
    assert_upgraded(old, new, source="2.0", **QUIET)


def test_sizes_unpacked_from_a_slice_of_a_shape_are_ints():
    code = """
        import mindspore as ms
        ms.set_context(mode=ms.GRAPH_MODE)
        class Net(ms.nn.Cell):
            def construct(self, x):
                h, w = x.shape[2:]
                return ms.ops.ResizeNearestNeighbor((h / 4, w / 4))(x)
        """
    assert_upgraded(code, code.replace("/", "//"))


@pytest.mark.parametrize(
    ("body", "word", "rule"),
    [
        ("{}(*x)", "max", "max-min-pair"),
        ("list(map({}, x))", "split", "split-arguments"),
        ("{}(x, **y)", "norm", "norm-arguments"),
        ("import functools\nreturn functools.partial({}, axis=1)", "std", "std-result"),
    ],
)
def test_a_function_whose_arguments_are_unseen_keeps_its_old_parameters(body, word, rule):
    old = program(body.format(f"ops.{word}"))
    text, result = upgrade(old)
    assert body.format(f"_old_{word}").splitlines()[-1] in text
    assert not result.remaining
    assert upgrade(old, source=None)[0] == old
    assert_reported(old, rule, adapters=False)


@pytest.mark.parametrize("source", [None, "2.5"])
@pytest.mark.parametrize("given", ["x", "mindspore.Tensor([1.0, 2.0])"])
def test_a_grid_of_one_tensor_is_right_for_the_target(given, source):
    code = f"import mindspore\n\ndef grid(x):\n    return mindspore.ops.meshgrid({given}, indexing='ij')\n"
    assert_unchanged(code, source=source)


@pytest.mark.parametrize(("source", "targets"), [("1.10", "index, _"), ("2.0", "_, index")])
def test_the_index_of_a_maximum_is_seen_as_an_integer_in_another_file(source, targets):
    helper = "from mindspore import ops\ndef top(x):\n    return ops.max(x, 1)\n"
    user = (
        f"import mindspore\nfrom lib import top\ndef row(x):\n    {targets} = top(x)\n    return index / 2\n"
    )
    texts, _ = upgrade_project({"lib.py": helper, "use.py": user}, source=source)
    assert "RealDiv()(index, 2)" in texts["use.py"]
