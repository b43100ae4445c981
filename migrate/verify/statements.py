"""Judge the edits that are no calls of MindSpore: `+=`, divisions, renamed names, added statements."""

import ast
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from migrate.api.releases import Release, label, parse_release
from migrate.semantics.model import Code
from migrate.semantics.programs import is_main
from migrate.semantics.runs import calls_in, is_plain, reached
from migrate.semantics.values import (
    ARRAY,
    CELL,
    INT,
    LIKELY,
    LIST,
    MODEL,
    NOT,
    OPTIMIZER,
    PARAMETER,
    SURE,
    TENSOR,
)
from migrate.source.module import Module, Place, start_of
from migrate.verify.callees import own_definition
from migrate.verify.evaluation.expressions import OPERATORS, apply
from migrate.verify.evaluation.interpreter import label_of
from migrate.verify.evaluation.invocation import CallInterpreter
from migrate.verify.evaluation.trials import Outcome, Question, answer
from migrate.verify.pairing.alignment import Alignment, parts
from migrate.verify.pairing.programs import Programs, library_name
from migrate.verify.pairing.remainders import Moved, Remainder
from migrate.verify.reference import samplers
from migrate.verify.reference.arithmetic import DIVIDEND
from migrate.verify.reference.constants import constant
from migrate.verify.reference.names import V2, short_name
from migrate.verify.reference.registry import REFERENCES
from migrate.verify.reference.values import Raises

_V2, _STEPS_BY_ITSELF_UNTIL, _IN_PLACE = map(parse_release, (V2, "2.2", "2.8"))
_COMPILERS = {("mindspore.ms_function", "mindspore.jit"), ("mindspore.ms_class", "mindspore.jit_class")}
_ADVANCE = (
    "if self._is_dynamic_lr_or_weight_decay():\n"
    "    self.assignadd(self.global_step, self.global_step_increase_tensor)"
)
_SIGNED = samplers.Sampler(lambda draw: (6 * draw.size() + draw.trial) * (-1) ** draw.trial, whole=True)
NOT_COVERED = Outcome("unchecked", "no reference covers an edit of this kind")


@dataclass(frozen=True)
class EditJudge:
    programs: Programs
    alignment: Alignment
    source: Release
    target: Release

    def judge(self, edit: Remainder) -> tuple[str, Outcome]:
        """With a name for the kind of edit."""
        match edit:
            case Moved():
                return "moved statement", Outcome("unchecked", "it runs at another point than it did")
            case Remainder(ast.AugAssign() as old, ast.Assign(targets=[_]) as new):
                return "augmented assignment", self._update(old, new)
            case Remainder(ast.BinOp(op=ast.Div() | ast.Mod() | ast.FloorDiv()) as old, ast.expr() as new):
                return "division", self._division(old, new)
            case Remainder(ast.Attribute(value, "data"), ast.expr() as new) if self._is_same(value, new):
                return "Parameter.data", self._data(value)
            case Remainder(ast.Attribute(value, "data"), ast.Call(helper, [new], [])) if self._is_same(
                value, new
            ):
                return "Parameter.data", self._data_helper(helper)
            case Remainder(ast.expr() as old, ast.expr() as new) if library_name(self.alignment.old, old):
                return "name", self._name(old, new)
            case Remainder(ast.expr() as old, ast.Call(maker, [inner], [])) if self._is_same(old, inner):
                return "conversion", self._conversion(old, maker)
            case Remainder(ast.Call() as old, ast.Call(ast.Attribute(made, "init_data"), [], [])):
                return "initializer", self._filling(old, made)
            case Remainder(None, ast.If() as new) if ast.unparse(new) == _ADVANCE:
                return "optimizer step", self._step(new)
            case Remainder(None, ast.Expr(ast.Call(callee, [], [ast.keyword("mode", mode)])) as new):
                return "default mode", self._mode(new, callee, mode)
        return "other edit", NOT_COVERED

    def _is_same(self, old: ast.expr, new: ast.expr) -> bool:
        return self.programs.key(self.alignment.old, old) == self.programs.key(self.alignment.new, new)

    def _ask(
        self, old: ast.AST, new: ast.expr, compute: Callable[[CallInterpreter], Any], kind: Any
    ) -> Outcome:
        def new_value(evaluator: CallInterpreter) -> Any:
            return evaluator.evaluate(self.alignment.new, new, kind)

        place = Place(self.alignment.old, old)
        question = Question(self.programs, place, compute, new_value, frozenset([old, new]), is_call=False)
        return answer(question, self.source, self.target)

    def _operand(self, evaluator: CallInterpreter, node: ast.expr, kind: samplers.Sampler) -> Any:
        if isinstance(node, ast.Constant):
            return node.value
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            return apply(
                OPERATORS[ast.USub],
                self._operand(evaluator, node.operand, self._ints(node.operand) if kind is _SIGNED else kind),
            )
        return evaluator.pinned(self.alignment.old, node, kind)

    def _update(self, old: ast.AugAssign, new: ast.Assign) -> Outcome:
        code = Code(self.alignment.old)
        if ast.unparse(old.target) != ast.unparse(new.targets[0]) or type(old.op) not in OPERATORS:
            return NOT_COVERED
        is_compiled = code.compiled(old) is not NOT
        if is_compiled and self.source >= _IN_PLACE:
            return Outcome("unchecked", f"on {label(self.source)} it also changed what else holds the tensor")
        is_written_out = isinstance(new.value, ast.BinOp)
        read = (
            new.value.left
            if isinstance(new.value, ast.BinOp)
            else next(iter(getattr(new.value, "args", ())), None)
        )
        if read is None or ast.unparse(read) != ast.unparse(old.target):
            return NOT_COVERED
        held = Code(self.alignment.new).value(read)
        may_be_other = held.is_seen_as(LIST, ARRAY) or not (is_compiled or held.is_a(LIST, ARRAY) is NOT)
        if is_written_out and may_be_other:
            return Outcome(
                "unchecked", f"if `{label_of(read)}` is a list or an array, it was changed in place"
            )

        def before(evaluator: CallInterpreter) -> Any:
            start = evaluator.pinned(self.alignment.new, read, samplers.TENSOR)
            evaluator.trial.draw.known = {"x": start}
            other = self._operand(evaluator, old.value, samplers.TENSOR)
            return apply(OPERATORS[type(old.op)], start, other)

        return self._ask(old, new.value, before, samplers.TENSOR)

    def _division(self, old: ast.BinOp, new: ast.expr) -> Outcome:
        code = Code(self.alignment.old)
        sides = old.left, old.right
        if any(code.value(side).is_a(INT) not in (SURE, LIKELY) for side in sides):
            return self._tensor_division(old, new)
        # Compiled code computed as C does.
        as_in_c = self.source < _V2 and code.compiled(old) is not NOT

        def before(evaluator: CallInterpreter) -> Any:
            left, right = (self._operand(evaluator, side, self._ints(side)) for side in sides)
            if not as_in_c or isinstance(old.op, ast.FloorDiv):
                return apply(OPERATORS[type(old.op)], left, right)
            quotient = int(apply(OPERATORS[ast.Div], left, right))
            return quotient if isinstance(old.op, ast.Div) else left - quotient * right

        return self._ask(old, new, before, samplers.COUNT)

    def _tensor_division(self, old: ast.BinOp, new: ast.expr) -> Outcome:
        held = [Code(self.alignment.old).value(side) for side in (old.left, old.right)]
        has_tensor = any(side.is_a(TENSOR) in (SURE, LIKELY) for side in held)
        if not isinstance(old.op, ast.Div) or not has_tensor or any(side.is_seen_as(ARRAY) for side in held):
            return Outcome("unchecked", "its operands are not seen to be ints or tensors")

        def before(evaluator: CallInterpreter) -> Any:
            left = self._operand(evaluator, old.left, DIVIDEND)
            evaluator.trial.draw.known = {"x": left}
            return evaluator.call_library(
                "ops.div", [left, self._operand(evaluator, old.right, DIVIDEND)], {}
            )

        return self._ask(old, new, before, DIVIDEND)

    def _ints(self, node: ast.expr) -> samplers.Sampler:
        """Only a minus sign makes a size negative."""
        is_signed = any(isinstance(getattr(part, "op", None), (ast.Sub, ast.USub)) for part in parts(node))
        return _SIGNED if is_signed else samplers.COUNT

    def _data(self, holder: ast.expr) -> Outcome:
        held = Code(self.alignment.old).value(holder)
        if held.is_a(PARAMETER, TENSOR) not in (SURE, LIKELY) or held.is_seen_as(ARRAY):
            return Outcome("unchecked", f"`{label_of(holder)}` is not seen to be a Parameter")
        return Outcome("matches", "`data` was the Parameter itself")

    def _data_helper(self, callee: ast.expr) -> Outcome:
        """It has to give a Parameter itself, and the `data` of anything else."""
        definition = own_definition(self.alignment.new, callee)
        match definition and definition.node:
            case ast.FunctionDef(
                args=ast.arguments(posonlyargs=[], args=[ast.arg(word)]),
                body=[ast.Return(ast.IfExp(ast.Call(test, [subject, cls], []), chosen, otherwise))],
                decorator_list=[],
            ) if definition:
                names = [short_name(library_name(definition.module, node) or "") for node in (test, cls)]
                values = [*map(ast.unparse, (subject, chosen, otherwise))]
                if names == ["builtins.isinstance", PARAMETER] and values == [word, word, f"{word}.data"]:
                    return Outcome("matches", "a Parameter is its own `data`, and all else keeps its own")
        return NOT_COVERED

    def _name(self, old: ast.expr, new: ast.expr) -> Outcome:
        before, after = (
            library_name(self.alignment.old, old) or "",
            library_name(self.alignment.new, new) or "",
        )
        if (short_name(before), short_name(after)) in _COMPILERS:
            if old in getattr(self.alignment.old.parents[old], "decorator_list", ()):
                return Outcome("matches", "both hand the definition to the compiler")
            return Outcome("unchecked", "what `jit` makes of a value, such as a cell, is not known")
        if short_name(before) in REFERENCES and not after:
            return self._class(old, new, short_name(before))
        try:
            if constant(before, self.source) == constant(after, self.target):
                return Outcome("matches", "the same value")
        except Raises as error:
            return Outcome("differs", str(error))
        except KeyError:
            if {short_name(before), short_name(after)} <= REFERENCES.keys():
                return self._class(old, new, short_name(before))
            return Outcome("unchecked", f"there is no reference for `{short_name(before)}`")
        return Outcome("differs", f"it is `{short_name(after)}` and was `{short_name(before)}`")

    def _class(self, old: ast.expr, new: ast.expr, name: str) -> Outcome:
        """A class or a function that is passed on as a value, whose calls may be anywhere."""
        question = Question(
            self.programs,
            Place(self.alignment.old, old),
            lambda evaluator: evaluator.probe_class(name),
            lambda evaluator: evaluator.probe_stand_in(self.alignment.new, new),
            frozenset([old, new]),
            is_call=False,
        )
        return answer(question, self.source, self.target)

    def _conversion(self, old: ast.expr, maker: ast.expr) -> Outcome:
        is_read = getattr(self.alignment.old.parents[old], "attr", "") == "asnumpy"
        if is_read and short_name(library_name(self.alignment.new, maker) or "") == "mindspore.Tensor":
            return Outcome("matches", "a tensor of the same values is read")
        return NOT_COVERED

    def _filling(self, old: ast.Call, made: ast.expr) -> Outcome:
        name = short_name(library_name(self.alignment.old, old.func) or "")
        if name != "initializer.initializer" or not self._is_same(old, made):
            return NOT_COVERED
        return Outcome("matches", "the same initialiser fills the tensor")

    def _step(self, added: ast.If) -> Outcome:
        """It has to advance the step once for each `get_lr()`, as that did by itself."""
        module, code = self.alignment.new, Code(self.alignment.new)
        block, owner = module.block(added), module.enclosing(added, ast.ClassDef)
        earlier = block[: block.index(added)]
        reads = [
            part for node in earlier[-1:] for part in parts(node) if getattr(part, "attr", "") == "get_lr"
        ]
        if len(reads) != 1 or owner is None or not code.derives_from(owner, OPTIMIZER):
            return Outcome("unchecked", "it does not come right after the `get_lr()` of an optimizer")
        if not self.source < _STEPS_BY_ITSELF_UNTIL <= self.target:
            return Outcome("differs", "the step advances once more than it did")
        return Outcome("matches", "the step advances once for each `get_lr()`")

    def _mode(self, added: ast.stmt, callee: ast.expr, mode: ast.expr) -> Outcome:
        module = self.alignment.new
        names = [library_name(module, node) or "" for node in (callee, mode)]
        words = [name.rpartition(".")[2] if Code(module).library.kind(name) else "" for name in names]
        if words[0] != "set_context" or not words[1].endswith("_MODE"):
            return NOT_COVERED
        if not _comes_first(module, added):
            return Outcome("unchecked", "a network may run before it, or without it")
        default = "GRAPH_MODE" if self.source < _V2 else "PYNATIVE_MODE"
        if any(found.value.endswith("_MODE") for found in Code(self.alignment.old).own_modes):
            return Outcome("unchecked", "the program sets a mode elsewhere too")
        if words[1] != default:
            return Outcome("differs", f"the mode is {words[1]} and was {default}")
        return Outcome("matches", f"the default mode of {label(self.source)}")


def _comes_first(module: Module, statement: ast.stmt) -> bool:
    """Whether a script surely runs a statement, and no network before that."""
    holder = module.parents[statement]
    is_in_main = isinstance(holder, ast.If) and is_main(holder) and statement in holder.body
    earlier = (call for call in calls_in(module, None) if start_of(call.node) < start_of(statement))
    return (holder is module.tree or is_in_main) and not any(map(_runs_network, reached(earlier)))


def _runs_network(place: Place) -> bool:
    module, call = place
    assert isinstance(call, ast.Call)
    code = Code(module)
    if is_plain(module, call):
        return False
    on_model = isinstance(call.func, ast.Attribute) and code.receiver(call.func).is_seen_as(MODEL)
    return on_model or code.value(call.func).is_a(CELL) in (SURE, LIKELY)
