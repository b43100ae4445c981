"""The short names by which the references know things, and a release that many of them name."""

import re
from functools import cache

V2 = "2.0.0rc1"
"""The first release with the changes of 2.0."""

# MindSpore offers most things under several modules. Each family has one short name here.
_FAMILIES = {
    r"ops\.operations\._inner_ops": "inner",
    r"ops\.(?:auto_generate\.gen_)?extend(?:_func|\.\w+_func)?": "extend",
    r"ops\.auto_generate(?:\.gen_ops_\w+)?": "generated",
    r"ops(?:\.(?:functional|composite|operations|function)(?:\.[a-z]+_(?:ops|func))?)?": "ops",
    r"nn(?:\.(?:layer|loss|wrap)(?:\.[a-z_]+)?)?": "nn",
    r"dataset\.vision\.c_transforms": "c_vision",
    r"dataset\.vision\.py_transforms": "py_vision",
    r"dataset\.vision(?:\.transforms)?": "vision",
    r"dataset\.transforms\.c_transforms": "c_transforms",
    r"dataset\.transforms\.py_transforms": "py_transforms",
    r"dataset\.transforms(?:\.transforms)?": "transforms",
    r"_checkparam\.Validator": "Validator",
    r"_checkparam\.Rel": "Rel",
    r"_checkparam": "checkparam",
    r"common\.initializer": "initializer",
    r"(?:common\.)?dtype": "mindspore",
    r"common(?:\.tensor|\.api|\.parameter)?|train(?:\.serialization|\.model)?": "mindspore",
    r"(?:common\.(?:tensor\.)?)?Tensor": "Tensor",
    r"(?:train\.(?:model\.)?)?Model": "Model",
    r"profiler(?:\.profiling|\.profiler)?": "mindspore",
    r"(?:nn|train)\.metrics(?:\.[a-z_]+)?": "mindspore",
    r"mint": "mint",
}
_PATTERNS = [(re.compile(rf"mindspore\.(?:{pattern})"), family) for pattern, family in _FAMILIES.items()]


@cache
def short_name(name: str) -> str:
    """`mindspore.ops.operations.Split` is `ops.Split`. A name of no family stays as it is."""
    holder, _, word = name.rpartition(".")
    family = next((family for pattern, family in _PATTERNS if pattern.fullmatch(holder)), holder)
    return f"{family}.{word}" if holder else name
