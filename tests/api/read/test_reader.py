"""Reading Python: each test is a tiny package and what the history then says of it."""

import pytest

from migrate.api.model import UNSTATED, Absent
from migrate.api.records import write_signature
from migrate.errors import InputError
from tests.api.trees import PRIMITIVE, history_of, snapshot


def read(files, **more):
    history = history_of(snapshot(files, **more))
    return lambda name: history.timeline(f"mindspore.{name}")[0]


def test_all_is_replayed_in_order():
    find = read(
        {
            "__init__.py": "from .ops import *",
            "ops/__init__.py": """
                from . import math
                from .math import *
                from .math import extra, unlisted
                __all__ = ['unlisted']
                __all__.extend(math.__all__)
                __all__ += ['extra']
                __all__.remove('unlisted')
            """,
            "ops/math.py": "__all__ = ['add']\ndef add(x): ...\ndef extra(): ...\ndef unlisted(): ...",
        }
    )
    assert find("add").home == "mindspore.ops.math.add"
    assert find("extra").kind == "function"
    assert find("unlisted") is Absent.MISSING
    assert find("ops.unlisted").kind == "function"


def test_circular_imports_aliases_and_deletion():
    find = read(
        {
            "__init__.py": "from mindspore import a",
            "a.py": "from mindspore.b import late\nclass Early: ...\nOther = Early\ngone = 1\ndel gone",
            "b.py": "import mindspore.a as a\nfrom mindspore.a import Early\ndef late(): ...",
        }
    )
    assert find("b.Early") == find("a.Other") == find("b.a.Early")
    assert find("b.Early").kind == "class"
    assert find("a.gone") is Absent.MISSING


def test_an_attribute_that_hides_a_submodule():
    find = read(
        {"__init__.py": "from .tensor import tensor", "tensor.py": "def tensor(): ...\nclass Tensor: ..."}
    )
    assert find("tensor").kind == "function"
    assert find("tensor.Tensor").kind == "class"
    assert find("tensor.Gone") is Absent.MISSING


def test_every_branch_counts_and_the_first_wins():
    find = read(
        {
            "m.py": """
                try:
                    def f(x): ...
                except ImportError:
                    f = None
                    fallback = 1
                if __name__ == "__main__":
                    script = 1
                def start():
                    global state
                    state = 1
            """
        }
    )
    assert (find("m.f").kind, find("m.fallback").kind, find("m.state").kind) == (
        "function",
        "constant",
        "constant",
    )
    assert find("m.script") is Absent.MISSING


def test_signatures_drop_self_and_resolve_constants():
    find = read(
        {
            "__init__.py": "from .kinds import Mode",
            "kinds.py": "import enum\nHYBRID = 'hybrid'\nclass Mode(enum.Enum):\n    FAST = 1",
            "m.py": """
                from . import kinds
                class Base:
                    def __init__(self, a, /, b=kinds.HYBRID, *c, d=(kinds.Mode.FAST, -1), **e):
                        self.size = a
                    @staticmethod
                    def make(n): ...
                    @property
                    def shape(self): ...
                class Child(Base): ...
                class Word:
                    @staticmethod
                    def __new__(cls, text): ...
            """,
        }
    )
    expected = ["a", "/", "b='hybrid'", "*c", "d=(mindspore.Mode.FAST, -1)", "**e"]
    assert write_signature(find("m.Child").signature) == expected
    assert write_signature(find("m.Word").signature) == ["text"]
    assert write_signature(find("m.Child.make").signature) == ["n"]
    assert (find("m.Child.size").kind, find("m.Child.shape").kind) == ("constant", "constant")
    assert find("m.Child.other") is find("Mode.SLOW") is Absent.MISSING


def test_operator_inputs():
    code = """
        from .primitive import Primitive
        class Named(Primitive):
            def __init__(self):
                self.init_prim_io_names(inputs=['x', 'scale'
                                                'offset'], outputs=['y'])
        class Called(Named):
            def __call__(self, x, axis=0): ...
        class Silent(Primitive):
            '''Inputs:
                - **any_number**
            '''
        class Understated(Named):
            '''Inputs:
                - **a** (Tensor)
                  - **nested** - no input
                - **b**
                - **c**
                - **d**

            Outputs:
                - **out**
            '''
        called = Called()
    """
    find = read(PRIMITIVE | {"ops/m.py": code})
    assert find("ops.m.Named").inputs == tuple((n, "positional", UNSTATED) for n in ("x", "scale", "offset"))
    assert write_signature(find("ops.m.called").signature) == ["x", "axis=0"]
    assert [p.name for p in find("ops.m.Understated").inputs] == ["a", "b", "c", "d"]
    assert find("ops.m.Silent").inputs is None


def test_what_the_source_cannot_show_is_unknown():
    warnings = []
    find = read(
        {
            "m.py": """
                import numpy as np
                from mindspore._c_expression import Base
                class Compiled(Base): ...
                class Dynamic:
                    def __getattr__(self, name): ...
                class Filled: ...
                def fill(name):
                    setattr(Filled, name, None)
                value = Filled()
            """,
            "star.py": "from os import *",
            "broken.py": "def (",
        },
        warn=warnings.append,
    )
    for holder in (
        "m.np",
        "m.Compiled",
        "m.Dynamic",
        "m.Filled",
        "m.value",
        "star",
        "broken",
        "_c_expression",
    ):
        assert find(f"{holder}.anything") is Absent.UNKNOWN, holder
    assert find("m.anything") is Absent.MISSING
    assert "mindspore.broken" in warnings[0]


def test_listed_compiled_members_make_absence_certain():
    files = {"m.py": "from mindspore._c_expression import Base\nclass Cell(Base): ..."}
    find = read(files, compiled={"mindspore._c_expression.Base": ["asnumpy"]})
    assert find("m.Cell.asnumpy").kind == "constant"
    assert find("m.Cell.cast") is Absent.MISSING


def test_deprecation_markers_and_platforms():
    code = '''
        class New:
            """Supported Platforms:
                ``Ascend`` ``CPU``
            """
        class Old:
            @deprecated("1.1", "New", True)
            def __init__(self): ...
        def told():
            """This interface will be deprecated. Please use :class:`mindspore.m.New` instead."""
        def partly(axis):
            """Sum up. The parameter `axis` of partly is deprecated."""
    '''
    find = read({"m.py": code, "moved.py": "mark_deprecated(__name__, 'mindspore.m')"})
    assert find("m.New").platforms == ("Ascend", "CPU")
    assert find("m.Old").successor == find("m.told").successor == "mindspore.m.New"
    assert not find("m.partly").deprecated
    assert (find("moved").successor, find("moved.New")) == ("mindspore.m", find("m.New"))


def test_a_file_as_windows_saves_it():
    find = read({"m.py": "# coding: gbk\r\ndef f(x='中'): ...".encode("gbk"), "n.py": b"\xef\xbb\xbfx = 1"})
    assert find("m.f").signature[0].default == "'中'"
    assert find("n.x").value == "1"


def test_endless_nesting_is_refused():
    with pytest.raises(InputError, match="nested too deeply"):
        snapshot({f"m{n}.py": f"import mindspore.m{n + 1}" for n in range(2000)})
