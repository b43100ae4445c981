"""What the old and the new side of one trial share."""

import ast
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from migrate.verify.pairing.programs import Programs
from migrate.verify.reference.samplers import Draw


class Drawn(NamedTuple):
    label: str
    value: Any


Grain = Literal["mixed", "parts", "wholes"]
"""Whether to draw `a + b` or `a` and `b`. "mixed" leaves that to each parameter's kind."""


@dataclass
class Trial:
    programs: Programs
    draw: Draw
    grain: Grain = "mixed"
    variables: dict[Hashable, Drawn] = field(default_factory=dict)
    branches: dict[Hashable, bool] = field(default_factory=dict)
    wholes: dict[Hashable, set[Hashable]] = field(default_factory=dict)
    """The keys of the parts of each expression that was drawn as a whole."""
    constants: dict[Hashable, str] = field(default_factory=dict)
    """The names from libraries that were drawn, although each has one value."""
    strangers: list[ast.expr] = field(default_factory=list)
    """What only the new side reads. It may equal something of the old side's for reasons that do not show."""
    unshared: list[ast.expr] = field(default_factory=list)
    """What was drawn for the new side alone, be it one of those or another input of the function."""
    times: dict[Hashable, set[int]] = field(default_factory=dict)
    """The lines at which the old side read each value that the program changes."""
    shifted: list[ast.AST] = field(default_factory=list)
    """Those that the new side reads elsewhere."""
    probes: dict[object, tuple[list[Any], dict[str, Any]]] = field(default_factory=dict)
    """The inputs that the old side drew for an operator whose own are not seen."""
    arrays: Hashable | None = None
    """The key of a receiver that is a NumPy array on this trial, and no Tensor."""
    has_choice: bool = False
    """It took one of several operators that a variable may hold."""
