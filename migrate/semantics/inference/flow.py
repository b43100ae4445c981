"""Follow an object forwards, to every expression that may hold it."""

import ast
from pathlib import Path

from migrate.semantics.branches import function_of
from migrate.semantics.classes import is_affordable
from migrate.semantics.inference.calls import MAX_PARTIALS, call_method
from migrate.semantics.inference.containers import literal_index
from migrate.semantics.inference.member_reads import is_public, member_reads
from migrate.semantics.inference.parameters import default_of, has_decorator
from migrate.semantics.inference.questions import (
    LOCAL,
    Caller,
    Held,
    Nesting,
    Passed,
    Questions,
    Read,
    Step,
    from_outside,
    unknown,
)
from migrate.semantics.inference.recipes import carried
from migrate.semantics.inference.widening import TOO_MANY
from migrate.semantics.names.exports import reads_elsewhere, users
from migrate.semantics.names.scopes import binding_scope, reads, shared_names
from migrate.semantics.values import (
    CELL,
    DICT,
    LIST,
    PRIMITIVE,
    Atom,
    Class,
    Const,
    Function,
    Hint,
    Instance,
    Method,
    Name,
    Object,
    Term,
    Unknown,
    Why,
)
from migrate.source.module import FUNCTIONS, Module, Place

_MAX_NESTING = 3
_MAX_READS = {False: 200, True: 20_000}


def flow(ask: Questions, start: Place, nesting: Nesting, is_thorough: bool) -> set[Step]:
    follower = _Follower(ask, is_thorough)
    read = Read(*start, nesting, ())
    if isinstance(start.node, (*FUNCTIONS, ast.ClassDef)):
        follower.bind(read, start.node.name)
    elif isinstance(start.node, ast.arg):
        follower.bind(read, start.node.arg)
    elif isinstance(start.node, ast.AugAssign):
        follower.store(read.at(start.node.target))
    else:
        follower.visit(read)
    for read in follower.queue:
        follower.go_on(read)
        if len(follower.queue) > _MAX_READS[is_thorough]:
            return {TOO_MANY}
    return follower.steps


class _Follower:
    def __init__(self, ask: Questions, is_thorough: bool) -> None:
        self.ask, self.is_thorough = ask, is_thorough
        self.steps: set[Step] = set()
        self.queue: list[Read] = []
        self._bound: set[Read] = set()

    def visit(self, read: Read) -> None:
        if len(read.nesting) > _MAX_NESTING or len(read.partials) > MAX_PARTIALS:
            self._escape(Why.STORED, read)
        elif read not in self.steps:
            self.steps.add(read)
            self.queue.append(read)

    def _escape(self, why: Why, read: Read) -> None:
        self.steps.add(from_outside(why, Place(read.module, read.node)))

    def _values(self, module: Module, node: ast.AST) -> list[Atom]:
        return [atom for atom in self.ask.value(Term(module, node, LOCAL)) if not isinstance(atom, Hint)]

    def go_on(self, read: Read) -> None:
        module, node, nesting, _ = read
        parent = module.parents[node]
        outer = read.at(parent)
        match parent:
            case ast.Call(func=callee) if callee is node:
                pass
            case ast.Call() | ast.keyword():
                self._argument(read)
            case ast.Attribute():
                self._attribute(outer)
            case ast.Assign(targets=targets):
                for target in targets:
                    self.store(read.at(target))
            case ast.AnnAssign(target=target, value=value) | ast.NamedExpr(target=target, value=value) if (
                value is node
            ):
                self.store(read.at(target))
                if isinstance(parent, ast.NamedExpr):
                    self.visit(outer)
            case ast.Return() | ast.Lambda() | ast.YieldFrom():
                self._returned(read)
            case ast.Yield():
                self._returned(read._replace(nesting=(None, *nesting)))
            case ast.IfExp(test=test) if test is not node:
                self.visit(outer)
            case ast.BoolOp():
                self.visit(outer)
            case ast.arguments():
                self._default(read, parent)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() if node in parent.decorator_list:
                self._escape(Why.PASSED_ON, read)
            case _:
                self._into_container(read, parent)
                if nesting:
                    self._out_of_container(read, parent)

    def _into_container(self, read: Read, parent: ast.AST) -> None:
        match parent:
            case ast.Tuple(elts=items) if not any(isinstance(item, ast.Starred) for item in items):
                self.visit(read.at(parent, (items.index(read.node), *read.nesting)))  # type: ignore[arg-type]
            case ast.Dict(keys=keys, values=values) if read.node in values:
                key = keys[values.index(read.node)]
                nesting = read.nesting if key is None else (literal_index(key), *read.nesting)
                self.visit(read.at(parent, nesting))
            case (
                ast.Tuple()
                | ast.List()
                | ast.Set()
                | ast.ListComp()
                | ast.SetComp()
                | ast.GeneratorExp()
                | ast.DictComp()
            ):
                self.visit(read.at(parent, (None, *read.nesting)))

    def _out_of_container(self, read: Read, parent: ast.AST) -> None:
        index, inner = read.nesting[0], read.nesting[1:]
        anywhere = (None, *inner)
        match parent:
            case ast.Subscript(value=whole, slice=key, ctx=ast.Load()) if whole is read.node:
                wanted = literal_index(key)
                if isinstance(key, ast.Slice):
                    self.visit(read.at(parent, anywhere))
                elif (
                    index is None
                    or wanted is None
                    or wanted == index
                    or (isinstance(wanted, int) and wanted < 0)
                ):
                    self.visit(read.at(parent, inner))
            case ast.For(target=target) | ast.comprehension(target=target) if parent.iter is read.node:
                self.store(read.at(target, inner))
            case ast.Starred():
                self.visit(read.at(parent, inner))
            case ast.BinOp():
                self.visit(read.at(parent, anywhere))
            case ast.AugAssign(target=target):
                self.store(read.at(target, anywhere))
                if target is not read.node:
                    self._put(read.at(target, inner))

    def store(self, read: Read) -> None:
        """The node is a target."""
        module, target, nesting, _ = read
        match target:
            case ast.Name(id=name):
                self.steps.update([] if nesting else [Held(Place(module, target))])
                self.bind(read, name)
            case ast.Attribute(value=holder, attr=name):
                self.steps.update([] if nesting else [Held(Place(module, target))])
                self._store_on(read, holder, name)
            case ast.Subscript(value=holder):
                self._put(read.at(holder))
            case ast.Tuple(elts=items) | ast.List(elts=items) if nesting:
                is_exact = isinstance(nesting[0], int) and not any(isinstance(i, ast.Starred) for i in items)
                for position, item in enumerate(items):
                    if isinstance(item, ast.Starred):
                        self.store(read.at(item.value, (None, *nesting[1:])))
                    elif not is_exact or position == nesting[0]:
                        self.store(read.at(item, nesting[1:]))

    def bind(self, read: Read, name: str) -> None:
        """The node binds a name."""
        module, binder = read.module, read.node
        if read in self._bound:
            return
        self._bound.add(read)
        for use in reads(module, name, binder):
            self.visit(read.at(use))
        scope = binding_scope(module, binder)
        if isinstance(scope, ast.ClassDef):
            self._member(read, Class(module, scope), name)
        elif scope is module.tree or name in shared_names(module):
            self._global(read, name)

    def _store_on(self, read: Read, holder: ast.expr, name: str) -> None:
        for owner in self._values(read.module, holder):
            if isinstance(owner, (Instance, Class)):
                self._member(read, owner.cls if isinstance(owner, Instance) else owner, name)
            elif not isinstance(owner, Const):
                self._escape(Why.STORED, read)

    def _member(self, read: Read, cls: Class, name: str) -> None:
        for found in member_reads(self.ask, cls, name, self.is_thorough):
            if isinstance(found, Unknown):
                self.steps.add(found)
            else:
                self.visit(read._replace(module=found.module, node=found.node))

    def _global(self, read: Read, name: str) -> None:
        module, project = read.module, read.module.project
        place = Place(module, read.node)
        if not self.is_thorough and is_public(module, name):
            self.steps.add(from_outside(Why.PUBLIC, place))
        if self.is_thorough:
            self.steps.update(Unknown(Why.UNSEEN_FILE, path) for path in project.texts.unreadable())
        found = users(module, name)
        if not is_affordable(module, found.files, self.is_thorough):
            self.steps.add(unknown(Why.BUDGET, place))
            return
        for use in reads_elsewhere(module, name, found):
            if isinstance(use, Path):
                self.steps.add(Unknown(Why.UNSEEN_FILE, use))
            else:
                self.visit(read._replace(module=use.module, node=use.node))

    def _put(self, read: Read) -> None:
        """The node is a container that gets the object."""
        for container in self._values(read.module, read.node):
            made = container.made if isinstance(container, Object) else None
            if made is not None and isinstance(made.node, ast.expr):
                self.visit(Read(made.module, made.node, (None, *read.nesting), read.partials))
            elif made is not None and isinstance(made.node, ast.AugAssign):
                self.store(Read(made.module, made.node.target, (None, *read.nesting), read.partials))
            elif made is not None and isinstance(made.node, ast.arg):
                self.bind(Read(made.module, made.node, (None, *read.nesting), read.partials), made.node.arg)
            elif not isinstance(container, Const):
                self._escape(Why.STORED, read)

    def _attribute(self, read: Read) -> None:
        module, node, nesting, _ = read
        assert isinstance(node, ast.Attribute)
        if node.attr in ("__call__", "construct") and not nesting:
            self.visit(read)
        elif call := module.call_of(node):
            # A copy of the object is another one, but an edit of all its uses has to reach that too.
            holds_items = nesting or self.is_thorough
            for owner in (CELL, PRIMITIVE, LIST, DICT) if holds_items else (CELL, PRIMITIVE):
                if form := self.ask.library.form("calls", f"{owner}.{node.attr}"):
                    for inner in carried(form, 0, nesting):
                        self.visit(read.at(call, inner))

    def _default(self, read: Read, declared: ast.arguments) -> None:
        for parameter in (*declared.posonlyargs, *declared.args, *declared.kwonlyargs):
            if default_of(declared, parameter) is read.node:
                self.bind(read.at(parameter), parameter.arg)

    def _returned(self, read: Read) -> None:
        module = read.module
        function = function_of(module, read.node)
        if function is None:
            return
        if has_decorator(module, function, "builtins.property", "functools.cached_property"):
            self.bind(read.at(function), getattr(function, "name", ""))
            return
        for caller in self.ask.callers(Place(module, function)):
            if isinstance(caller, Caller):
                self.visit(read._replace(module=caller.calls[-1].module, node=caller.calls[-1].node))
            else:
                self.steps.add(caller._replace(why=Why.RETURNED, at=Place(module, read.node)))

    def _argument(self, read: Read) -> None:
        module, node = read.module, read.node
        holder = module.parents[node]
        call = module.parents[holder] if isinstance(holder, ast.keyword) else holder
        if not isinstance(call, ast.Call):
            self._escape(Why.PASSED_ON, read)
            return
        for callee in self._values(module, call.func):
            self._pass(read, call, callee)

    def _pass(self, read: Read, call: ast.Call, callee: Atom) -> None:
        match callee:
            case Function():
                self._enter(read, call, callee)
            case Class() | Instance():
                cls = callee if isinstance(callee, Class) else callee.cls
                name = "__init__" if isinstance(callee, Class) else call_method(cls)
                instance = (
                    callee if isinstance(callee, Instance) else Instance(cls, Term(read.module, call, LOCAL))
                )
                for method in self.ask.field(instance, name, LOCAL.hops):
                    if isinstance(method, Function):
                        self._enter(read, call, method)
                    elif not isinstance(method, Hint):
                        self._escape(Why.PASSED_ON, read)
            case Name(dotted=name) | Object(cls=name):
                self._to_library(read, call, name, is_method=False)
            case Method(dotted=name):
                self._to_library(read, call, name, is_method=True)
            case Const():
                pass
            case _:
                self._escape(Why.PASSED_ON, read)

    def _to_library(self, read: Read, call: ast.Call, name: str, is_method: bool) -> None:
        library = self.ask.library
        if library.lists("only_looks", name):
            return
        position = call.args.index(read.node) + is_method if read.node in call.args else None
        if library.lists("partials", name) and position == 0:
            self.visit(read._replace(node=call, partials=(*read.partials, Place(read.module, call))))
            return
        if (added := library.entry("adds", name)) and isinstance(call.func, ast.Attribute):
            is_whole = added == "items" and position is not None
            self._put(read.at(call.func.value, read.nesting[is_whole:]))
            return
        form = library.form("constructors", name) or library.form("calls", name)
        places = list(carried(form, position, read.nesting)) if form else []
        for nesting in places:
            self.visit(read.at(call, nesting))
        if not places or not name.startswith(("builtins.", "collections.", "mindspore.nn.CellList")):
            self.steps.add(Passed(Place(read.module, call), name))

    def _enter(self, read: Read, call: ast.Call, callee: Function) -> None:
        declared, holder = callee.node.args, read.module.parents[read.node]
        slots = [*declared.posonlyargs, *declared.args][callee.receiver is not None :]
        nesting = read.nesting
        if isinstance(holder, ast.keyword):
            nesting = nesting if holder.arg else nesting[1:]
            word = holder.arg or next(iter(read.nesting), None)
            chosen = [slot for slot in (*slots, *declared.kwonlyargs) if word in (None, slot.arg)]
            rest, index = declared.kwarg if word is None or not chosen else None, word
        else:
            position = call.args.index(read.node)  # type: ignore[arg-type]
            stars = [
                index for index, item in enumerate(call.args[: position + 1]) if isinstance(item, ast.Starred)
            ]
            chosen = slots[stars[0] :] if stars else slots[position : position + 1]
            rest, index = declared.vararg if stars or not chosen else None, None
        for slot in chosen:
            self.bind(Read(callee.module, slot, nesting, read.partials), slot.arg)
        if rest is not None:
            self.bind(Read(callee.module, rest, (index, *nesting), read.partials), rest.arg)
