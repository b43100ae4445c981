"""What a dataset's iterators give: rows that share the source's memory, and strings as arrays."""

import ast
from collections.abc import Iterable, Iterator

from migrate.rules.kit import (
    DATASET,
    LIBRARY,
    LIKELY,
    NOT,
    NOT_LITERAL,
    STR,
    SURE,
    UNKNOWN,
    Certainty,
    Code,
    Lineage,
    MethodSite,
    Module,
    NodeSite,
    Place,
    Proposal,
    Unprovable,
    Values,
    columns_of,
    function_of,
    is_plain,
    last_word,
    mentions_within,
    operand,
)

_PARAMETERS = {
    "create_dict_iterator": "num_epochs=-1, output_numpy=False, do_copy=True",
    "create_tuple_iterator": "columns=None, num_epochs=-1, output_numpy=False, do_copy=True",
}
_COLUMNS = (None, None)
"""Where the columns lie in an iterator: in any place of any row."""
_WRAPPERS = ("iter", "enumerate", "zip", "tqdm")
_IN_MEMORY = ("NumpySlicesDataset", "GeneratorDataset", "PaddedDataset")
_TEXT_SOURCES = [f"{name}Dataset" for name in ("TextFile", "CLUE", "CSV", "IMDB", "AGNews", "WikiText")]
_KEEP_COLUMNS = {"batch", "padded_batch", "shuffle", "repeat", "take", "skip", "filter"}
_Site = MethodSite | NodeSite[ast.Module]


def _looped_over(site: NodeSite[ast.Module]) -> Iterator[ast.expr]:
    """What the file iterates over, where the items may be rows of columns."""
    module = site.module
    loops: list[ast.For | ast.comprehension] = [*module.nodes(ast.For), *module.nodes(ast.comprehension)]
    found = [loop.iter for loop in loops if _is_taken_apart(module, loop.target)]
    wrappers = (module.call_of(name) for word in _WRAPPERS for name in module.names.get(word, ()))
    for call in filter(None, wrappers):
        found += [node for node, target in _wrapped(module, call) if _is_taken_apart(module, target)]
    for node in found:
        match node:
            case ast.Call(func=ast.Name(id=word)) if word == "range" or word in _WRAPPERS:
                pass
            case ast.Call(func=ast.Attribute(attr="items" | "keys" | "values" | "split" | "readlines")):
                pass
            case ast.Name() | ast.Attribute() | ast.Call() | ast.Subscript():
                if site.code.value(node, local=True).is_a(DATASET) is not NOT:
                    yield node


def _wrapped(module: Module, call: ast.Call) -> Iterable[tuple[ast.expr, ast.expr | None]]:
    """The arguments of `enumerate` and the like, each with the target that gets its items, if that shows."""
    loop, word = module.parents[call], ast.unparse(call.func)
    if isinstance(loop, (ast.For, ast.comprehension)) and isinstance(loop.target, ast.Tuple):
        items = loop.target.elts
        if word == "enumerate" and len(items) == 2:
            return [(node, items[1]) for node in call.args[:1]]
        if word == "zip" and len(items) == len(call.args):
            return zip(call.args, items, strict=True)
    return [(node, None) for node in call.args]


def _is_taken_apart(module: Module, target: ast.expr | None) -> bool:
    """False for a variable that is only compared, computed with, called or shown."""
    if not isinstance(target, ast.Name):
        return True
    for use in mentions_within(module, target.id, function_of(module, target) or module.tree):
        match parent := module.parents[use]:
            case ast.Subscript(value=whole) if whole is not use:
                pass
            case ast.Call(func=callee) if callee is use or (
                is_plain(module, parent) and not isinstance(callee, ast.Name)
            ):
                pass
            case ast.Compare() | ast.BinOp() | ast.FormattedValue() | ast.Attribute() | ast.If():
                pass
            case _ if isinstance(use.ctx, ast.Load):
                return True
    return False


def _is_dataset(code: Code, node: ast.expr) -> bool:
    return code.value(node).is_a(DATASET) in (SURE, LIKELY)


def _gives_arrays(site: MethodSite) -> object:
    """True, False or NOT_LITERAL."""
    passed = site.code.keywords(site.call)
    if flag := site.given.get("output_numpy") or passed.given.get("output_numpy"):
        value = site.code.constant(flag)
        return value if value is NOT_LITERAL else bool(value)
    return False if passed.is_complete and "output_numpy" not in passed.possible else NOT_LITERAL


def _argument(call: Place, position: int, keyword: str) -> Place | None:
    module, node = call
    assert isinstance(node, ast.Call)
    given = [*node.args[position:], *(item.value for item in node.keywords if item.arg == keyword)]
    return Place(module, given[0]) if given else None


def _constant(code: Code, call: Place, position: int, keyword: str) -> object:
    argument = _argument(call, position, keyword)
    return code.constant(argument) if argument else None


def _is_stacked(code: Code, batch: Place) -> bool:
    """A batch of one row is not copied, and the last may be one."""
    size = _constant(code, batch, 0, "batch_size")
    is_whole = _constant(code, batch, 1, "drop_remainder") is True
    return is_whole and isinstance(size, int) and size > 1 and code.runs(batch, f"{DATASET}.batch")


def _shares(code: Code, dataset: ast.expr) -> Certainty:
    """Whether the rows may be the very arrays that the source keeps."""
    held = code.value(dataset)
    if (
        held.is_closed
        and held.made
        and all(type(m.node) is ast.Call and _is_stacked(code, m) for m in held.made)
    ):
        return NOT
    lineage = code.lineage(dataset)
    if any(last_word(cls) in _IN_MEMORY for cls, _ in lineage.sources):
        return LIKELY
    return NOT if lineage.is_closed else UNKNOWN


def _needs_copies(code: Code, rows: ast.expr, dataset: ast.expr) -> bool:
    """Something writes into a row, or rows that are seen to be shared go where that cannot be told."""
    writes = code.writes(rows, inside=_COLUMNS)
    if not (writes.places or writes.unseen):
        return False
    shares = _shares(code, dataset)
    return shares is LIKELY or (shares is UNKNOWN and bool(writes.places))


def iterator_copy(site: _Site) -> Proposal | list[Proposal] | None:
    if site.is_current:
        return None
    if not isinstance(site, MethodSite):
        written = (node for node in _looped_over(site) if site.code.writes(node, inside=_COLUMNS).places)
        datasets = (node for node in written if _is_dataset(site.code, node))
        return [found for node in datasets if (found := _copy_in_loop(site.at(node), node))]
    if not site.fits(_PARAMETERS[site.word]) or "do_copy" in site.given or _gives_arrays(site) is True:
        return None
    passed = site.code.keywords(site.call)
    if "do_copy" in passed.given or not _needs_copies(site.code, site.call, site.receiver):
        return None
    if not site.is_on(DATASET):
        return None
    site.default_keyword(site.module, site.call, "do_copy", "True")
    return site.fixed()


def _copy_in_loop(site: NodeSite[ast.AST], dataset: ast.expr) -> Proposal | None:
    module, held = site.module, site.code.value(dataset).without_none
    if _shares(site.code, dataset) is NOT:
        return None
    site.require(held, DATASET, dataset)
    site.remedy = "Iterate over `dataset.create_tuple_iterator(num_epochs=1, do_copy=True)`."
    try:
        call = ".create_tuple_iterator(num_epochs=1, do_copy=True)"
        site.replace(module, dataset, *operand(module, dataset), call)
    except Unprovable as refusal:
        return site.report(refusal.reason)
    return site.fixed()


def array_rows(site: MethodSite) -> Proposal | None:
    code, call = site.code, site.call
    if not site.fits(_PARAMETERS[site.word]) or _gives_arrays(site) is False:
        return None
    if not code.writes(call, inside=_COLUMNS).places or _shares(code, site.receiver) is NOT:
        return None
    if not site.is_on(DATASET):
        return None
    site.doubt = None  # Copying the rows is right for any iterator.
    if code.uses(call, thorough=False).attributes:
        raise Unprovable("the iterator's own methods are used")
    site.rewrite(call, "map(deepcopy, rows)", {"deepcopy": site.spell("copy.deepcopy"), "rows": call})
    return site.fixed()


def string_columns(site: _Site) -> list[Proposal]:
    code = site.code
    if not isinstance(site, MethodSite):
        loops = _looped_over(site) if "asnumpy" in site.module.attributes else ()
        datasets = (node for node in loops if _converted(code, node, None) and _is_dataset(code, node))
        return [found for node in datasets for found in _as_tensors(site, node, node, is_whole=True)]
    if not site.fits(_PARAMETERS[site.word]) or _gives_arrays(site) is True or site.is_overridden:
        return []
    is_whole = "columns" not in site.given or code.constant(site.given["columns"]) is None
    return _as_tensors(site, site.call, site.receiver, is_whole=is_whole)


def _as_tensors(site: _Site, rows: ast.expr, dataset: ast.expr, *, is_whole: bool) -> list[Proposal]:
    """`Tensor(x).asnumpy()` is right for any column, so it may be written for more than the strings."""
    code, converted = site.code, _converted(site.code, rows, None)
    if not converted:
        return []
    lineage = code.lineage(dataset)
    keys = _string_columns(code, lineage)
    if isinstance(site, MethodSite) and site.word == "create_dict_iterator":
        is_whole = all(word != "rename" for word, _ in lineage.steps)
    else:
        is_whole = is_whole and all(_keeps_columns(code, *step) for step in lineage.steps)
    if keys and not is_whole:
        keys = {None}
    for module, column in dict.fromkeys(place for key in keys for place in _converted(code, rows, key)):
        site.replace(
            module, column, f"{site.spell(f'{LIBRARY}.Tensor', column, module)}(", module.span(column), ")"
        )
    if not site.changes:
        return []
    edit = site.at(rows)
    edit.changes, site.changes = site.changes, {}
    return [edit.fixed()]


def _converted(code: Code, rows: ast.expr, key: int | str | None) -> list[Place]:
    """The reads of a column that are followed by `.asnumpy`."""
    members = code.uses(rows, inside=(None, key), thorough=False).attributes
    return [
        Place(m, node.value)
        for m, node in members
        if isinstance(node, ast.Attribute) and node.attr == "asnumpy"
    ]


def _keeps_columns(code: Code, word: str, call: Place) -> bool:
    if word != "map":
        return word in _KEEP_COLUMNS
    outputs = _constant(code, call, 2, "output_columns")
    return outputs is not NOT_LITERAL and outputs in (None, _constant(code, call, 1, "input_columns"))


def _string_columns(code: Code, lineage: Lineage) -> set[int | str | None]:
    """Their positions and names; None stands for any column."""
    keys: set[int | str | None] = set()
    for cls, call in lineage.sources:
        word = last_word(cls)
        given = _argument(call, 0, "source" if word == "GeneratorDataset" else "data")
        if word in _TEXT_SOURCES:
            keys.add(None)
        elif given and word in _IN_MEMORY:
            source, names = code.value(given), _constant(code, call, 1, "column_names")
            keys.update([None] if not source.own_classes and _holds_text(code, source.item(), 3) else [])
            for column in columns_of(source):
                if _holds_text(code, code.value(column.value), 3):
                    named = names[column.position :] if isinstance(names, (list, tuple)) else ()
                    keys.update([column.position, next(iter(named), None)])
    return keys


def _holds_text(code: Code, held: Values, depth: int) -> bool:
    """Whether a text is seen to arrive, by itself or in lists and arrays."""
    if held.is_seen_as(STR, "builtins.bytes"):
        return True
    for option in held.alternatives if depth else ():
        if option.is_surely("builtins.list", "builtins.tuple") and _holds_text(
            code, option.item(), depth - 1
        ):
            return True
        for made in option.made:
            data = _argument(made, 0, "object") if code.runs(made, "numpy.array", "numpy.asarray") else None
            if data and _holds_text(code, code.value(data), depth - 1):
                return True
    return False
