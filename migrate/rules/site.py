"""A place that a rule looks at, and the edit that it drafts there. Only the proposal leaves it."""

import ast
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Generic, TypeVar

from migrate.api.releases import parse_release
from migrate.editing.definitions import top_level
from migrate.editing.draft import Draft
from migrate.editing.intentions import items_of
from migrate.rules.catalogue import last_word
from migrate.rules.matching.adapters import installed, source_of, spelled
from migrate.rules.matching.templates import Template, Value, names_in, parse_template
from migrate.rules.model import LIBRARY, Kind, Proposal, Rule, parse_call
from migrate.rules.scan import Scan
from migrate.semantics.answers import Owner, Uses, Values
from migrate.semantics.arguments import bind_call, shape_of
from migrate.semantics.names.origins import is_none, origins
from migrate.semantics.names.references import Reference
from migrate.semantics.names.scopes import binds_global
from migrate.semantics.programs import Mode
from migrate.semantics.values import LIKELY, NOT, SURE, UNKNOWN, Certainty
from migrate.signature import BindError
from migrate.source.module import Module, Place, Reason, Unprovable

Node = TypeVar("Node", bound=ast.AST, covariant=True)
_Site = TypeVar("_Site", bound="Site[ast.AST]")
_Other = TypeVar("_Other", bound=ast.AST)
_Result = TypeVar("_Result")
_BRIEF = 40


def brief(node: ast.AST) -> str:
    """An expression as a message quotes it."""
    return f"`{ast.unparse(node)[:_BRIEF]}`"


class Site(Draft, Generic[Node]):
    doubt: Reason | None = None
    """Why no edit may be made here."""
    certainty: Certainty = SURE
    """What `require` or `is_on` has found."""
    _needs: frozenset[ast.AST] = frozenset()
    _has_adapter = False

    def __init__(self, scan: Scan, rule: Rule, node: Node, reference: Reference | None = None) -> None:
        super().__init__()
        self.scan, self.module, self.code, self.catalogue = scan, scan.module, scan.code, scan.catalogue
        self.rule, self.node, self._reference = rule, node, reference
        self.release = rule.release or scan.catalogue.target
        self.kind: Kind = rule.kind
        self.message, self.remedy = rule.message, rule.remedy
        self.certain = rule.kind == "modernise"
        """The site itself shows that it was written before the change."""

    def at(self, node: _Other) -> "Site[_Other]":
        """A fresh site of this rule at another node of the file."""
        return Site(self.scan, self.rule, node)

    def since(self, release: str) -> bool:
        """Date a finding of a rule that covers several releases, and say whether the target is that late."""
        self.release = parse_release(release)
        return not self.catalogue.is_before(self.release)

    def predates(self, release: str | None = None) -> bool:
        """Whether the user has named a source release before this one, by default the rule's own."""
        return self.scan.predates(parse_release(release) if release else self.release)

    @property
    def is_current(self) -> bool:
        """Whether the named source release has the change. Only a certain site then counts."""
        return self.scan.named is not None and not self.predates()

    def was_only_compiled(self, node: ast.AST | Place) -> bool:
        """Whether the source release never let Python run a node."""
        return self.code.is_only_compiled(node, self.graph_modes)

    @property
    def graph_modes(self) -> set[Mode]:
        """Those in which the source release compiled a cell. For a time, that was the default."""
        was_default = self.predates("2.0") and not self.predates("1.3")
        return {Mode.GRAPH, Mode.DEFAULT} if was_default else {Mode.GRAPH}

    def fails_on_target(self) -> None:
        """Say that the site is rejected as it stands. With an unknown value, it may yet be right."""
        self.certain, self.kind = self.certainty is not UNKNOWN, "required"

    def require(self, values: Values, cls: str, subject: ast.AST) -> bool:
        """Whether a value may be of a class. Unless that is proved, there is a `doubt`, and so no edit."""
        return self._gate(values.is_a(cls), values, cls, subject)

    def _gate(self, certainty: Certainty, values: Values, cls: str, subject: ast.AST) -> bool:
        self.certainty = certainty
        if certainty in (LIKELY, UNKNOWN):
            verb = "is probably" if certainty is LIKELY else "may be"
            why = values.why or Reason("it may be something else too")
            self.doubt = Reason(f"{brief(subject)} {verb} a {last_word(cls)}, but that is not proved: ", why)
        return certainty is not NOT

    def suits_any_value(self) -> None:
        """Say that the edit is right whatever the value is, so that it needs no proof."""
        self.doubt = None

    def fixed(self) -> Proposal:
        """The finding, with the edits drafted so far."""
        overrules = isinstance(self.node, ast.expr) and self.overwrites(self.module, self.node)
        if doubt := self.doubt or self._other_meaning():
            return replace(self.report(doubt), overrules=overrules)
        return replace(
            self.report(),
            fix=self.fix,
            reason=None,
            overrules=overrules,
            needs=self._needs,
            has_adapter=self._has_adapter,
        )

    def _other_meaning(self) -> Reason | None:
        reference = self._reference
        if reference is None:
            return None
        is_field = isinstance(reference.root, ast.Attribute) and not reference.indirect
        # A subclass in another file, or any code that holds the object, may set an attribute.
        if reference.alternatives or (is_field and not self._is_only_library(reference.root)):
            return Reason("the name may also refer to something else here")
        return None

    def _is_only_library(self, root: ast.expr) -> bool:
        held = self.code.value(root).without_none
        return held.is_closed and len(held.options) == len(
            [o for o in origins(self.module, root) if not is_none(o)]
        )

    def report(self, *reason: str | Place | Reason) -> Proposal:
        """The finding without an edit. The reason completes "Not fixed: ..."."""
        why = Reason(*reason or ["no edit keeps the behaviour"])
        return Proposal(
            self.rule, self.node, self.kind, self.release, self.message, self.remedy, self.certain, None, why
        )

    def note(self, *reason: str | Place | Reason) -> Proposal:
        """The same, for a finding that leaves the site's name and arguments to other rules."""
        return replace(self.report(*reason), overrules=False, is_aside=True)

    def spell(self, name: str, at: ast.AST | None = None, module: Module | None = None) -> str:
        """A full dotted name as this file would write it. An import is added if one is needed."""
        own = self._reference if module in (None, self.module) else None
        return self._spell(name, at or self.node, module or self.module, own)

    def _spell(self, name: str, at: ast.AST, module: Module, own: Reference | None) -> str:
        text, redirected = self.scan.speller.spell(self, module, name, at, own)
        self._needs = self._needs.union(filter(None, [redirected]))
        return text

    def adapter(self, name: str, at: ast.AST | None = None, module: Module | None = None) -> str:
        """See that a file has one of the rules' `adapters` before a node, and give its name."""
        module, at, self._has_adapter = module or self.module, at or self.node, True
        if name in installed(module, self.catalogue):
            return name
        source, top = source_of(self.catalogue.adapters[name]), top_level(module, at)
        for word in sorted(source.words):
            if word in self.catalogue.adapters:
                self.adapter(word, at, module)
            elif binds_global(module, word):
                raise Unprovable(f"the builtin `{word}` is shadowed here")
        self.define(module, spelled(source, lambda dotted: self._spell(dotted, top, module, None)), at)
        return name

    def arguments(self, call: ast.Call, parameters: str) -> dict[str, ast.expr] | None:
        """A call's arguments by name, given parameters such as "x, axis=0"; None if they do not fit."""
        reference = self._reference
        skipped = reference.skipped if reference and call is reference.call else 0
        try:
            return bind_call(
                self.module, parse_call(f"f({parameters})").parameters or (), call, skipped
            ).named
        except BindError:
            return None

    def require_visible(self, call: ast.Call) -> None:
        if spread := shape_of(call).spread:
            raise Unprovable(f"the call passes `{spread}`")

    def require_unreplaced(self, name: str) -> None:
        if self.code.is_replaced(name):
            raise Unprovable(f"the project replaces `{'.'.join(name.split('.')[-2:])}` with its own")

    def require_spelled(self) -> None:
        """The library's name has to stand here, if it is to be replaced."""
        if self._reference and self._reference.indirect:
            raise Unprovable(f"it is reached through {self._reference.indirect}")

    def rewrite(self, node: ast.expr, template: str, values: Mapping[str, Value]) -> None:
        """Replace an expression by a template whose names stand for nodes inside it, or for source text."""
        if self._reference and node is self._reference.call:
            self.require_spelled()
        Template(self, self.module, values, self.spell, self.catalogue.signature).replace(node, template)

    def edit_arguments(
        self,
        call: ast.Call,
        *,
        name: Mapping[ast.expr, str] = {},
        remove: Collection[ast.expr] = (),
        add: Mapping[str, str] = {},
    ) -> None:
        """Pass some arguments by keyword, delete others, and add keywords whose values are templates."""
        template = Template(self, self.module, {}, self.spell)
        added = {keyword: template.text(value, call) for keyword, value in add.items()}
        nodes = [node.value if isinstance(node, ast.keyword) else node for node in items_of(call)]
        template.check_evaluation(nodes, [node for node in nodes if node not in remove])
        for value, keyword in name.items():
            self.name_argument(self.module, call, value, keyword)
        for value in remove:
            self.drop_argument(self.module, call, value)
        for keyword, text in added.items():
            self.add_keyword(self.module, call, keyword, text)


def attempt(rule: Callable[[_Site], _Result], site: _Site) -> _Result | Proposal:
    """Run a rule's function. An edit that it cannot prove becomes a finding."""
    try:
        return rule(site)
    except Unprovable as refusal:
        return site.report(site.doubt or refusal.reason)


NodeSite = Site
"""A node of one of the rule's `nodes`, as in `NodeSite[ast.BinOp]`."""


class NameSite(Site[ast.expr]):
    """A use of one of the rule's `names`, or of something below it."""

    def __init__(self, scan: Scan, rule: Rule, reference: Reference) -> None:
        super().__init__(scan, rule, reference.node, reference)
        self.reference, self.name, self.word = reference, reference.name, last_word(reference.name)
        self.call = reference.call

    def vouch(self) -> Proposal:
        """No finding: the call is right, whatever the history says of its parameters."""
        return replace(self.report(), is_finding=False, certain=True)


class CallSite(Site[ast.expr]):
    """A call of one of the names that the rule has as `called`, or one that `runs` it."""

    def __init__(
        self, scan: Scan, rule: Rule, node: ast.expr, call: ast.Call, name: str, reference: Reference | None
    ) -> None:
        super().__init__(scan, rule, node, reference)
        self.call, self.name, self.word = call, name, last_word(name)
        self.skipped = reference.skipped if reference and call is reference.call else 0
        self.is_spelled = not (reference and reference.indirect)
        self.given: dict[str, ast.expr] = {}
        """The arguments by parameter, once `fits` has bound them."""

    @property
    def keywords(self) -> set[str]:
        return {keyword.arg for keyword in self.call.keywords if keyword.arg}

    def fits(self, parameters: str) -> bool:
        """Bind the call to old parameters such as "x, axis=0"."""
        found = self.arguments(self.call, parameters)
        self.given.update(found or {})
        return found is not None

    def is_passed(self, parameter: str) -> bool:
        """Whether it is given, and not as a plain None."""
        node = self.given.get(parameter)
        return node is not None and not (isinstance(node, ast.Constant) and node.value is None)

    def note_rejection(self) -> None:
        """A call that no release since the change accepts gives its age away."""
        if self.catalogue.rejected_since(self.name, shape_of(self.call), self.release):
            self.fails_on_target()

    def require_editable(self) -> None:
        self.require_visible(self.call)
        self.require_unreplaced(self.name)

    def rewritten(self, template: str, **more: ast.expr | str | None) -> Proposal:
        """Replace the call. A parameter of the template that the call does not pass is left out."""
        absent = dict.fromkeys(word for word in names_in(parse_template(template)) if word != LIBRARY)
        self.require_editable()
        self.rewrite(self.call, template, {**absent, **self.given, **more})
        return self.fixed()

    def instance(self) -> Uses:
        """The uses of the operator that this call makes, provided that this file has all its calls."""
        found = self.code.uses(self.call)
        if found.escape:
            raise Unprovable(found.escape)
        if found.mixed or found.attributes or any(call.module is not self.module for call in found.calls):
            raise Unprovable("the instance has other uses than its calls in this file")
        self.require_spelled()
        return found

    def vouch(self) -> Proposal:
        """No finding: the call is right, whatever the history says of its parameters."""
        return replace(self.report(), is_finding=False, certain=True)


class AttributeSite(Site[ast.Attribute]):
    """One of the rule's `attributes`, on any receiver."""

    @property
    def word(self) -> str:
        return self.node.attr


class MethodSite(CallSite):
    """A call of one of the rule's `methods`, on any receiver. A template has that as `self`."""

    def __init__(self, scan: Scan, rule: Rule, node: ast.Attribute, call: ast.Call) -> None:
        super().__init__(scan, rule, node, call, node.attr, None)
        self.attribute, self.receiver = node, node.value
        self.given["self"] = node.value

    @property
    def is_overridden(self) -> bool:
        """Whether the project's own class has the method, whatever the receiver."""
        return self.code.owner(self.attribute) is Owner.PROJECT

    @property
    def may_be_own(self) -> bool:
        """Whether a class of the project's has a method of this name, and may be the receiver's."""
        return self.code.owner(self.attribute) is not Owner.LIBRARY and self.code.defines_method(self.word)

    def is_on(self, cls: str, *, is_telling: bool = False) -> bool:
        """Whether to go on, as `require` says of the receiver. `is_telling` is a hint that the call gives."""
        self.name = f"{cls}.{self.word}"
        if self.code.receiver(self.attribute, local=True).is_a(cls) is NOT:
            return False
        values = self.code.receiver(self.attribute)
        certainty = values.is_a(cls)
        if certainty is NOT or self.is_overridden:
            return False
        is_mixed = certainty is SURE and self.code.owner(self.attribute) is Owner.EITHER
        if is_mixed or (certainty is UNKNOWN and is_telling):
            certainty = LIKELY
        return self._gate(certainty, values, cls, self.receiver)

    def may_take(self, **classes: Collection[str]) -> bool:
        """Whether each of these arguments may be of one of its classes. If not, the method is another's."""
        given = ((self.given[word], wanted) for word, wanted in classes.items() if word in self.given)
        return all(self.code.value(node, local=True).is_a(*wanted) is not NOT for node, wanted in given)

    def adapted(self, adapter: str) -> Proposal:
        """Turn `x.method(...)` into `adapter(x, ...)`, which must pass on what is not the library's."""
        self.suits_any_value()
        self.require_unreplaced(self.name)
        values: dict[str, Value] = {"self": self.receiver, "rest": [*items_of(self.call)]}
        self.rewrite(self.call, "adapter(self, *rest)", {"adapter": self.adapter(adapter), **values})
        return self.fixed()
