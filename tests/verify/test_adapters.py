"""An adapter's own source is evaluated: as the rules write it, it matches, and with a mistake it differs."""

import pytest

from tests.helpers import clean, upgrade
from tests.verify.edits import IMPORTS, by_hand, verdicts

EXPERTS = """
    class Experts(nn.Cell):
        def __init__(self, strategy):
            super().__init__()
            self.ffn = _inner_ops.MoeFFN("fastgelu").shard(strategy)

        def construct(self, {0}):
            return self.ffn({0})
"""
FACTORY = "def experts(strategy=None):\n    return _inner_ops.MoeFFN('gelu').shard(strategy)\n"
TWO_IN_A_LIST = """
    def run(x):
        resizes = [ops.ResizeBilinear((3, 4), True), ops.ResizeBilinear((5, 6))]
        return [resize(x) for resize in resizes]
"""
CELL = "def run(x, corners):\n    up = nn.ResizeBilinear()\n    return up(x, scale_factor=2, align_corners=corners)\n"
RELATION = """
    from mindspore._checkparam import Rel, Validator

    NAMES = [*Rel]

    def check(n):
        return Validator.check_int(n, 0, Rel.GT)
"""
BOUND = """
    from functools import partial

    make = partial(ops.ResizeBilinear, align_corners=True)

    def run(x):
        return make((3, 4))(x)
"""
ROLL = "def run(x):\n    options = {'shift': 1, 'axis': 0}\n    return _inner_ops.Roll(**options)(x)\n"
TEST = "from mindspore._checkparam import Rel\ndef run(a, b):\n    return Rel.get_fns(Rel.LE)(a, b)\n"


@pytest.mark.parametrize(
    ("code", "right", "wrong"),
    [
        (EXPERTS.format("x, t, w1, b1, w2"), "len(cuts) < rank", "len(cuts) > rank"),
        (EXPERTS.format("*inputs"), "expert_tokens, bias1, *rest)", "bias1, expert_tokens, *rest)"),
        (FACTORY, "(x, weight1, weight2,", "(x, weight2, weight1,"),
        (FACTORY, "inner_precise=1", "inner_precise=0"),
        (FACTORY, "shard(_ffn_strategy(in_strategy)", "shard(in_strategy"),
        (TWO_IN_A_LIST, "(3, 4), True", "(3, 4), False"),
        (TWO_IN_A_LIST, "(5, 6)", "(6, 5)"),
        (TWO_IN_A_LIST, "V2(align_corners, half_pixel_centers)", "V2(half_pixel_centers, align_corners)"),
        (CELL, "x.shape[3] * scale_factor", "x.shape[2] * scale_factor"),
        (CELL, "V2(align_corners,", "V2(False,"),
        ("keep(nn.ResizeBilinear())\n", "if size is None", "if size is not None"),
        (BOUND, "align_corners=True", "align_corners=False"),
        (RELATION, "3, 4, 5, 6", "3, 4, 6, 5"),
        (TEST, "(a, b, _checkparam", "(b, a, _checkparam"),
        (ROLL, "Roll(shift, axis)", "Roll(axis, shift)"),
    ],
)
def test_an_adapter_matches_until_it_is_spoiled(code, right, wrong):
    source = "2.2" if "MoeFFN" in code else "1.10"
    old = IMPORTS + clean(code)
    new, result = upgrade(old, source=source)
    assert (result.remaining, right in new) == ([], True)
    sites = by_hand({"a.py": old}, {"a.py": new}, source=source)
    assert {site.verdict for site in sites if site.old != "Rel"} == {"matches"}
    assert "differs" in verdicts(by_hand({"a.py": old}, {"a.py": new.replace(right, wrong)}, source=source))


REPEAT = """
    def _mine(x, *args, **kwargs):
        {}

    def run(x: Tensor, n):
        return _mine(x, n, axis=1)
"""


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("return ops.repeat_interleave(x, *args, **kwargs) if isinstance(x, Tensor) else 0", "unchecked"),
        ("return ops.repeat_interleave(x, *args, **kwargs)", "matches"),
        ("return ops.repeat_interleave(x, *args)", "differs"),
        ("return x.repeat(*args, **kwargs)", "differs"),
        ("return args[0].repeat(x)", "differs"),
        ("return ops.no_reference(x)", "unchecked"),
        ("while True: pass", "unchecked"),
        ("return _mine(x)", "unchecked"),
    ],
)
def test_any_new_function_is_evaluated(body, verdict):
    old = "def run(x: Tensor, n):\n    return x.repeat(n, axis=1)\n"
    assert verdicts(by_hand(old, REPEAT.format(body))) == [verdict]
