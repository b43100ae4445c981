"""Facts that were checked on real releases, as the bundled history gives them."""

import pytest

from migrate.api.history import bundled
from migrate.api.model import Absent, Symbol
from migrate.api.releases import label, parse_release
from migrate.signature import positional_names

OLD, NEW = parse_release("1.10"), parse_release("2.10")


def find(name, release=NEW):
    return bundled().lookup(f"mindspore.{name}", release)


def test_aliases_share_a_home():
    assert find("nn.Dense") == find("nn.layer.basic.Dense")
    assert find("float32").home == find("dtype.float32").home == "mindspore.common.dtype.float32"
    assert find("ops.operations.nn_ops.validator", OLD).home == "mindspore._checkparam.Validator"
    assert bundled().public_name("mindspore.nn.layer.basic.Dense", NEW) == "mindspore.nn.Dense"


def test_a_timeline():
    timeline = bundled().timeline("mindspore.ops.operations._inner_ops.MoeFFN")
    present = [
        label(r) for r, found in zip(bundled().releases, timeline, strict=True) if found is not Absent.MISSING
    ]
    assert present == ["2.2", "2.2.1"]


def test_a_constructor_is_not_passed_its_class():
    assert positional_names(find("communication._comm_helper.Backend").signature) == ["name"]


def test_what_every_object_has_on_a_newer_python_is_not_lost():
    assert find("_c_expression.Cell_.__getstate__") is not Absent.MISSING


def test_members():
    assert positional_names(find("Tensor.repeat", OLD).signature) == ["repeats", "axis"]
    assert "column_order" in positional_names(find("dataset.MnistDataset.map", OLD).signature)
    assert isinstance(find("nn.Dense.cast", OLD), Symbol)
    assert find("nn.Dense.cast") is Absent.MISSING
    assert isinstance(find("Parameter.asnumpy"), Symbol)
    assert "mindspore.nn.cell.Cell" in bundled().ancestors("mindspore.nn.Adam", NEW)
    assert {"weight", "construct", "set_train"} <= bundled().members("mindspore.nn.Dense", NEW)


def test_tensor_methods_that_moved_to_cpp_are_never_missing():
    for name in ("add", "sum", "reshape", "asnumpy", "shape", "__add__"):
        assert Absent.MISSING not in bundled().timeline(f"mindspore.Tensor.{name}"), name


@pytest.mark.parametrize(
    "name",
    [
        "mindspore._c_expression.built_for_another_platform",
        "mindspore.ops.vm_impl_registry.register",
        "mindspore.float32.x",
        "numpy.add",
        "",
    ],
)
def test_unknown(name):
    assert bundled().lookup(name, NEW) is Absent.UNKNOWN


def test_modules_and_star_imports():
    history = bundled()
    assert history.is_module("mindspore.common.dtype", NEW)
    assert history.is_module("mindspore._c_expression", NEW)
    assert not history.is_module("mindspore.dtype", NEW)
    assert not history.is_module("mindspore.dataset.vision.c_transforms", NEW)
    assert "Dense" in history.exports("mindspore.nn", NEW)
    assert (
        history.exports("mindspore.nowhere", NEW) is history.exports("mindspore._c_expression", NEW) is None
    )


def test_a_very_long_name():
    assert find("nowhere" + ".a" * 1500) is Absent.MISSING


@pytest.mark.parametrize(
    ("name", "release", "state"),
    [
        ("Tensor", "2.5", "present"),
        ("Tensor", "2.3", "unknown"),
        ("Tensor", "2.6", "missing"),
        ("Tensor.asnumpy", "2.6", "missing"),
        ("TensorPy", "2.5", "unknown"),
        ("call_constant_folding", "2.2", "missing"),
    ],
)
def test_compiled_names_are_known_from_the_releases_that_were_run(name, release, state):
    found = bundled().lookup(f"mindspore._c_expression.{name}", bundled().resolve(release)[0])
    assert (found.value if isinstance(found, Absent) else "present") == state
