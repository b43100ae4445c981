"""Turn a replayed package into the history's records: one for each name, and each object's public name."""

import ast
import builtins
import copy
from collections.abc import Iterator
from typing import Any

from migrate.api import records
from migrate.api.model import UNSTATED
from migrate.api.read import markers
from migrate.api.read.replay import FunctionNode, Outside, Package, Replayed, Thing, all_of, module_of
from migrate.api.records import PACKAGE, dotted, member_key, module_key
from migrate.signature import Parameter, Signature, positional_names, signature_of

_CELL, _PRIMITIVE = ".nn.cell:Cell", ".ops.primitive:Primitive"
_PLAIN_BASES = ("object", "abc.ABC")
_ENUM_ATTRIBUTES = ("name", "value", "_*")
_OWN_NAMESPACES = ("log", "mindrecord", "rewrite", "runtime")
_MAX_VALUE = 60


def describe(package: Package) -> tuple[dict[str, str], dict[str, str]]:
    """Give the tables `names` and `public`."""
    describer = _Describer(package)
    names = dict(describer.all_records())
    return names, {key: name for key, name in describer.public.items() if name != dotted(key)}


class _Describer:
    def __init__(self, package: Package) -> None:
        self.package = package
        self.hidden: dict[Thing, str] = {}
        self.pending: list[Thing] = []
        self.public = self._public_names()

    def key(self, thing: Thing) -> str:
        if thing.owner is None:
            return module_key(thing.name)
        key = member_key(self.key(thing.owner), thing.name)
        if thing.owner.names.get(thing.name) is thing:
            return key
        # Its own name was bound to something else later, but an alias or a subclass still leads to it.
        if thing not in self.hidden:
            while (key := f"{key}'") in self.hidden.values():
                pass
            self.hidden[thing] = key
            self.pending.append(thing)
        return self.hidden[thing]

    def all_records(self) -> Iterator[tuple[str, str]]:
        for module in self.package.modules.values():
            yield from self._records(module, "")
        while self.pending:
            yield from self._records(self.pending.pop(), "")

    def _records(self, thing: Thing, mark: str) -> Iterator[tuple[str, str]]:
        key = self.key(thing)
        yield key, mark + records.write_definition(thing.kind, self._facts(thing))
        listed = set(all_of(thing) or ())
        for name, value in self._bindings(thing).items():
            inner, mark = member_key(key, name), records.EXPORTED if name in listed else ""
            if isinstance(value, Outside):
                yield inner, f"{mark}foreign {value.name}"
            elif self.key(value) == inner:
                yield from self._records(value, mark)
            else:
                yield inner, mark + records.write_alias(inner, self.key(value))

    def _bindings(self, thing: Thing) -> dict[str, Replayed]:
        bindings = {name: self.package.settle(value) for name, value in thing.names.items()}
        for name in all_of(thing) or ():  # a star import loads the submodules that `__all__` lists
            if name not in bindings and (module := self.package.modules.get(f"{thing.name}.{name}")):
                bindings[name] = module
        return bindings

    def _public_names(self) -> dict[str, str]:
        best: dict[str, tuple[tuple[int, ...], str]] = {}
        for module in self.package.modules.values():
            listed = set(all_of(module) or ())
            for name, value in self._bindings(module).items():
                if isinstance(value, Outside) or value.owner is None or value.owner.kind != "module":
                    continue
                own = f"{value.owner.name}.".startswith(f"{module.name}.")
                if own or name in listed:  # else it is merely imported for the module's own use
                    rank = (_rank(module, name, value, name in listed, own), f"{module.name}.{name}")
                    best[self.key(value)] = min(best.get(self.key(value), rank), rank)
        return {key: spelling for key, (_, spelling) in best.items()}

    def _name(self, value: Replayed) -> str:
        if isinstance(value, Outside):
            return value.name
        if value.owner and value.owner.kind == "class":
            return f"{self._name(value.owner)}.{value.name}"
        return self.public.get(self.key(value)) or dotted(self.key(value))

    def _facts(self, thing: Thing) -> dict[str, Any]:
        if thing.kind == "module":
            return {
                "all": all_of(thing) is not None,
                "unseen": ["*"]
                if "*" in thing.unseen or "__getattr__" in thing.names
                else sorted(thing.unseen) or None,
                "deprecated": thing.forwards_to is not None,
                "use": thing.forwards_to,
            }
        facts: dict[str, Any] = {}
        if thing.kind == "function":
            facts["takes"] = records.write_signature(self._signature(thing))
            # A method that only raises is there to be overridden, and a helper may exist to raise.
            facts["raises"] = (
                thing.raises
                and thing.owner is module_of(thing)
                and thing.name in (all_of(module_of(thing)) or ())
            )
        elif thing.kind == "class":
            facts = self._class_facts(thing)
        elif thing.kind == "instance" and isinstance(cls := thing.bases[0], Thing):
            facts["takes"] = records.write_signature(self._inputs(cls))
            facts["bases"] = [self.key(cls)]
            facts["mro"] = [self.key(base) for base in self.package.lineage(cls) if isinstance(base, Thing)]
        elif thing.owner and thing.owner.kind == "class":
            facts["declared"] = thing.node is not None
        return facts | {"value": self._value(thing)} | self._markers(thing)

    def _class_facts(self, cls: Thing) -> dict[str, Any]:
        lineage = self.package.lineage(cls)
        ancestors: list[str] = []
        unseen: set[str] = set()
        for owner in lineage:
            if isinstance(owner, Thing) and owner.kind == "class":
                ancestors.append(self.key(owner))
                # A cell's `__getattr__` only gives back what was assigned to it.
                if "__getattr__" in owner.names and ancestors[-1] != _CELL:
                    unseen.add("*")
                unseen |= owner.unseen
            elif isinstance(owner, Outside) and owner.name in ("enum.Enum", "Enum"):
                unseen.update(_ENUM_ATTRIBUTES)
            elif isinstance(owner, Thing) or owner.name not in (*_PLAIN_BASES, *self.package.listed):
                unseen.add("*")
        constructor = self.package.member(cls, "__init__")
        return {
            "raises": isinstance(constructor, Thing) and constructor.raises,
            "takes": records.write_signature(self._constructor(lineage)),
            "inputs": records.write_signature(self._inputs(cls)),
            "bases": [self.key(base) if isinstance(base, Thing) else base.name for base in cls.bases] or None,
            "mro": ancestors[1:] or None,
            "unseen": ["*"] if "*" in unseen else sorted(unseen) or None,
        }

    def _constructor(self, lineage: list[Replayed]) -> Signature | None:
        for method in ("__init__", "__new__"):
            for owner in lineage:
                if isinstance(owner, Outside) and owner.name in _PLAIN_BASES:
                    continue
                if isinstance(owner, Outside) or not isinstance(owner.node, ast.ClassDef):
                    if method == "__new__":
                        return None
                    break
                if method in owner.names:
                    return self._signature(owner.names[method])
                if any("dataclass" in ast.unparse(decorator) for decorator in owner.node.decorator_list):
                    return None
        return ()

    def _inputs(self, cls: Thing) -> Signature | None:
        owners = [owner for owner in self.package.lineage(cls) if isinstance(owner, Thing)]
        keys = [self.key(owner) for owner in owners]
        if _CELL in keys:
            return self._signature(self.package.member(cls, "construct"))
        if _PRIMITIVE not in keys:
            return self._signature(self.package.member(cls, "__call__"))
        owners = owners[: keys.index(_PRIMITIVE)]
        call = next((self._signature(o.names["__call__"]) for o in owners if "__call__" in o.names), None)
        if call is not None and not (call and call[0].kind == "*"):
            return call
        names = next((owner.input_names for owner in owners if owner.input_names is not None), None)
        # Nothing checks these names, and some operators list too few of them or none.
        # One documented input alone shows nothing: that is also how `Print` describes any number.
        documented = markers.documented_inputs(cls.doc)
        if len(documented) > max(len(names or ()), 1):
            names = documented
        if not names or not all(name.isidentifier() for name in names):
            return None
        return tuple(Parameter(name, "positional", UNSTATED) for name in names)

    def _signature(self, function: Replayed | None) -> Signature | None:
        if not isinstance(function, Thing) or function.kind != "function" or function.owner is None:
            return None
        if not isinstance(function.node, FunctionNode | ast.Lambda):
            return None
        scope = function.owner
        signature = signature_of(function.node.args, lambda default: self._text(default, scope))
        is_static = "staticmethod" in map(ast.unparse, _decorators(function))
        # `__new__` is given its class, with that decorator or without.
        is_bound = scope.kind == "class" and (
            not is_static or getattr(function.node, "name", "") == "__new__"
        )
        return signature[1:] if is_bound and positional_names(signature) else signature

    def _text(self, node: ast.expr, scope: Thing) -> str:
        """Source text that means the same anywhere: constants become their values, names become full."""
        if isinstance(node, ast.Constant):
            return ast.unparse(node)
        describer = self

        class Resolve(ast.NodeTransformer):
            def visit(self, node: ast.AST) -> Any:
                value = describer.package.evaluate(node, scope)
                if value is None or (isinstance(node, ast.Name) and node.id in vars(builtins)):
                    return self.generic_visit(node)
                value = describer.package.settle(value)
                return describer._literal(value) or ast.Name(describer._name(value))

        return ast.unparse(Resolve().visit(copy.deepcopy(node)))

    def _literal(self, value: Replayed) -> ast.AST | None:
        if isinstance(value, Outside) or value.kind != "constant" or not isinstance(value.node, ast.expr):
            return None
        bases = self.package.lineage(value.owner) if value.owner else []
        if any(isinstance(base, Outside) and base.name.endswith("Enum") for base in bases):
            return None
        plain = ast.Constant | ast.Tuple | ast.UnaryOp | ast.unaryop | ast.expr_context
        return value.node if all(isinstance(node, plain) for node in ast.walk(value.node)) else None

    def _value(self, thing: Thing) -> str | None:
        node = thing.node
        if thing.kind == "instance" and isinstance(node, ast.Call):
            node = ast.Call(ast.Name(""), node.args, node.keywords)
        elif thing.kind != "constant" or not isinstance(node, ast.Constant | ast.UnaryOp | ast.Attribute):
            return None
        text = ast.unparse(node)
        return text if len(text) <= _MAX_VALUE else None

    def _markers(self, thing: Thing) -> dict[str, Any]:
        decorators = _decorators(thing) + _decorators(thing.names.get("__init__"))
        advice = markers.deprecation(thing.name, thing.doc, decorators) if thing.doc or decorators else None
        successors = (self._advised(spelling, thing) for spelling in advice or ())
        return {
            "deprecated": advice is not None and thing.name != "__init__",
            "use": next(filter(None, successors), None) if thing.name != "__init__" else None,
            "platforms": markers.platforms(thing.doc),
        }

    def _advised(self, spelling: str, deprecated: Thing) -> str | None:
        """Find the name that a marker means by `ops.BatchNorm`, `GeLU` or `mindspore.nn.Dense`."""
        parts = spelling.removeprefix(f"{PACKAGE}.").split(".")
        scopes = [deprecated.owner]
        module = module_of(deprecated).name
        while module:
            scopes.append(self.package.modules[module])
            module = module.rpartition(".")[0]
        # A bare name is looked for nearby, and a dotted one from the top.
        for scope in scopes[::-1] if "." in spelling else scopes:
            found: Replayed | None = scope
            for part in parts:
                found = found and self.package.attribute(found, part)
            if isinstance(found, Thing) and found is not deprecated and found.kind != "module":
                return spelling if spelling.startswith(f"{PACKAGE}.") else self._name(found)
        return None


def _rank(module: Thing, name: str, value: Thing, listed: bool, own: bool) -> tuple[int, ...]:
    """Order the spellings of one object. The lowest is the one that MindSpore's manual would use."""
    depth = module.name.count(".")
    area = [*module_of(value).name.split("."), ""][1]
    # The top package takes in all of these, but the manual names them by their own package.
    swept_up = depth == 0 and (area in _OWN_NAMESPACES or (area == "train" and value.kind == "class"))
    return (
        records.is_private(f"{module.name}.{name}"),
        module.forwards_to is not None,
        not listed and depth > 1,
        depth + 2 * swept_up,
        name != value.name,
        not own,
    )


def _decorators(value: Replayed | None) -> list[ast.expr]:
    node = value.node if isinstance(value, Thing) else None
    return node.decorator_list if isinstance(node, FunctionNode | ast.ClassDef) else []
