"""The rules that need no author, and what the history alone says about a call."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from migrate.api.parameters import match_parameters
from migrate.api.releases import Release
from migrate.rules.model import LIBRARY, Kind, Proposal, Rule
from migrate.semantics.arguments import Shape, bind_shape
from migrate.signature import BindError, Signature, positional_names

Signatures = tuple[Signature | None, ...]
"""One for each release up to the target; None where the name is absent or its parameters are unknown."""


def _rule(rule_id: str, kind: Kind, title: str, message: str, remedy: str, checked: str = "history") -> Rule:
    return Rule(rule_id, kind, None, title, message, remedy, checked)


MOVED = _rule(
    "moved-name",
    "required",
    "The same object has another path",
    "The target has the object under another name.",
    "Use the new name.",
)
REMOVED = _rule(
    "removed-name",
    "required",
    "A name, module or method is gone",
    "The target lacks the name, and nothing shows that another is the same object.",
    "No successor is known; port the code by hand.",
)
TOO_NEW = _rule(
    "too-new-name",
    "required",
    "A name arrives after the target",
    "Only a later release than the target has the name.",
    "Choose a later target, or use an older API.",
)
UNKNOWN_NAME = _rule(
    "unknown-name",
    "required",
    "No known release has a name",
    "The name is misspelt, or comes from a build that was never released.",
    "Check the spelling.",
)
CHANGED_KIND = _rule(
    "changed-kind",
    "required",
    "A table or an object became a function",
    "The target has the name, but as a function, which has no items and none of the old attributes.",
    "Call the function, or keep a table or an operator of your own.",
)
RENAMED_KEYWORD = _rule(
    "renamed-keyword",
    "required",
    "A keyword is spelled differently",
    "The target rejects a keyword that has only been respelled.",
    "Use the new keyword.",
)
SHIFTED = _rule(
    "shifted-argument",
    "preserve",
    "A positional argument lands in another parameter",
    "A parameter was inserted or moved, so an argument passed by position means something else.",
    "Pass the argument by its keyword.",
)
REJECTED = _rule(
    "rejected-call",
    "required",
    "The target rejects a call's arguments",
    "A parameter is gone, is newly required, or was renamed in a way that may have changed its meaning.",
    "Adapt the call to the new parameters.",
)
CPP_INCLUDE = _rule(
    "cpp-include",
    "required",
    "A C++ file needs other headers for its `kPrim` symbols",
    "The target lacks the header, or declares the symbols that the file uses in other ones.",
    "Include the target's headers that declare those symbols.",
)
CPP_PRIMITIVE = _rule(
    "cpp-primitive",
    "required",
    "No header of the target declares a `kPrim` symbol",
    "The symbol was removed or respelled, or only a later release has it.",
    "Port the code by hand.",
)
STALE_PIN = _rule(
    "stale-pin",
    "required",
    "A requirement excludes the target",
    "Installing the project's requirements gives another MindSpore than the code is written for.",
    "Require the target release.",
    "packaging",
)
REMOVED_DISTRIBUTION = _rule(
    "removed-distribution",
    "required",
    "A requirement names a distribution that is gone",
    "From 2.0, `mindspore` replaces `mindspore-gpu`, `mindspore-ascend` and `mindspore-cpu`.",
    "Require `mindspore`.",
    "packaging",
)
NUMPY_PIN = _rule(
    "numpy-pin",
    "required",
    "The requirements allow NumPy 2",
    "The target installs beside NumPy 2, and then fails in ordinary operators.",
    "Require `numpy<2`.",
    "packaging",
)
CONFLICTING_PIN = _rule(
    "conflicting-pin",
    "required",
    "A requirement excludes what the target needs",
    "The target cannot be installed beside this version of a package, or on this Python.",
    "Allow a version that the target takes.",
    "packaging",
)
STALE_COMMENT = _rule(
    "stale-comment",
    "modernise",
    "A comment of msmigrate's no longer applies",
    "This `todo` or `ignore` comment has no finding to speak of.",
    "Remove it.",
)
DEPENDENCY_RULES = (STALE_PIN, REMOVED_DISTRIBUTION, NUMPY_PIN, CONFLICTING_PIN)
DERIVED_RULES = {
    rule.id: rule
    for rule in (
        *(MOVED, REMOVED, TOO_NEW, UNKNOWN_NAME, CHANGED_KIND, RENAMED_KEYWORD, SHIFTED, REJECTED),
        *(STALE_COMMENT, CPP_INCLUDE, CPP_PRIMITIVE, *DEPENDENCY_RULES),
    )
}


class Fate(NamedTuple):
    """What became of the parameter that an argument filled."""

    old: str
    new: str | None
    certain: bool
    default: str | None


Reading = tuple[Fate, ...]
"""How one release reads a call: a fate for each argument, the positional ones first."""


def only_fails(proposal: Proposal, move: Release) -> bool:
    """A call that fails apart from a move is no reason to keep the old name."""
    return proposal.rule is REJECTED and proposal.fix is None and proposal.release != move


def short(name: str) -> str:
    """Without the package's name, where the rest is what users write and cannot be taken for another's."""
    rest = name.removeprefix(f"{LIBRARY}.")
    return rest if rest.startswith(("ops.", "nn.", "dataset.", "train.", "Tensor.")) else name


@lru_cache(maxsize=4096)
def rejection(signature: Signature, shape: Shape) -> BindError | None:
    try:
        bind_shape(signature, shape)
    except BindError as error:
        return error.with_traceback(None)
    return None


def readings(signatures: Signatures, shape: Shape) -> list[Reading | None]:
    """For each release, how it reads a call; None where it does not take it."""
    known: dict[Signature, Reading | None] = {}
    found: list[Reading | None] = []
    for index in reversed(range(len(signatures))):
        signature = signatures[index]
        if signature is not None and signature not in known:
            later = [item for item in signatures[index:] if item is not None]
            known[signature] = None if rejection(signature, shape) else _read(later, shape)
        found.append(None if signature is None else known[signature])
    return found[::-1]


def _read(signatures: Sequence[Signature], shape: Shape) -> Reading:
    signature = signatures[0]
    defaults = {parameter.name: parameter.default for parameter in signature}
    fates = [Fate(name, name, True, defaults.get(name)) for name in bind_shape(signature, shape)]
    for following in signatures[1:]:
        # A signature of nothing but `*args, **kwargs` hides the parameters; it does not drop them.
        if following != signature and any(parameter.kind not in ("*", "**") for parameter in following):
            matches = match_parameters(signature, following)
            for index, fate in enumerate(fates):
                if fate.new in matches:
                    match = matches[fate.new]
                    fates[index] = fate._replace(new=match.name, certain=fate.certain and match.certain)
            signature = following
    return tuple(fates)


def first_shifted(reading: Reading, shape: Shape, target: Signature) -> int | None:
    """The first positional argument whose place now belongs to another parameter."""
    slots = positional_names(target)
    elsewhere = {fate.new for fate in reading if fate.certain}
    for index, fate in enumerate(reading[: shape.positional]):
        slot = slots[index] if index < len(slots) else None
        if slot and slot.rstrip("0123456789") == fate.old.rstrip("0123456789"):
            # (axis1, axis2) to (axis0, axis1) is a renumbering, not a move.
            continue
        has_moved = fate.new is not None and fate.certain and fate.new in {item.name for item in target}
        if (
            fate.old != "*"
            and slot != fate.new
            and (has_moved or (slot and (slot in elsewhere or not fate.new)))
        ):
            return index
    return None


def describe(signature: Signature) -> str:
    marks = {"*": "*", "**": "**"}
    words = [
        marks.get(kind, "") + name + ("" if default is None else f"={default}")
        for name, kind, default in signature
    ]
    starts = next((index for index, item in enumerate(signature) if item.kind in ("keyword", "*")), None)
    if starts is not None and signature[starts].kind == "keyword":
        words.insert(starts, "*")
    return f"({', '.join(words)})"
