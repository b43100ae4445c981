"""The rules and the history for one target release, indexed by the names that they concern."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar, cast

from migrate.api.history import History
from migrate.api.model import Absent, Symbol
from migrate.api.releases import Release, label
from migrate.api.successors import find_successor
from migrate.rules.agreement import Agreement
from migrate.rules.derived.catalogue import (
    MOVED,
    REMOVED,
    TOO_NEW,
    UNKNOWN_NAME,
    Signatures,
    rejection,
    short,
)
from migrate.rules.model import LIBRARY, CallPattern, Rule
from migrate.rules.selection import RuleFilter
from migrate.semantics.arguments import Shape
from migrate.semantics.names.references import within
from migrate.semantics.versions.installed import Installed
from migrate.signature import Signature
from migrate.source.query import new_cache, query

_MAX_HOPS = 8
_Answer = TypeVar("_Answer")
_Key = ParamSpec("_Key")


class Loss(NamedTuple):
    """A name, or the start of one, that has to be written differently."""

    rule: Rule
    release: Release
    old: str
    new: str | None
    message: str
    remedy: str
    certain: bool


class Entry(NamedTuple):
    """All that concerns one name."""

    loss: Loss | None
    current: str | None
    """Its name on the target, if it has one."""
    patterns: dict[Rule, list[CallPattern]]
    functions: dict[Rule, str]
    """Each with its own name for it."""

    @property
    def stand_in(self) -> str | None:
        """The adapter that can take the place of a class that is gone."""
        rules = (*self.patterns, *self.functions)
        return next((rule.stand_ins["class"] for rule in rules if "class" in rule.stand_ins), None)


def last_word(name: str) -> str:
    return name.rpartition(".")[2]


def prefixes(name: str) -> Iterator[str]:
    """Longest first, down to two words."""
    while "." in name:
        yield name
        name = name.rpartition(".")[0]


def about_target(
    function: Callable[Concatenate["Catalogue", _Key], _Answer],
) -> Callable[Concatenate["Catalogue", _Key], _Answer]:
    """A `query` whose answer depends on the target. A report shares work between those that get the same."""
    cached: Any = query(function)

    def asked(catalogue: "Catalogue", *arguments: Any) -> Any:
        if catalogue.agreement:
            return catalogue.agreement.answer(function, arguments, catalogue._index)
        return cached(catalogue, *arguments)

    return cast("Callable[Concatenate[Catalogue, _Key], _Answer]", wraps(function)(asked))


class Catalogue:
    """What depends on the target is read through `target`, `index` or an `about_target` question alone."""

    def __init__(
        self,
        rules: dict[str, Rule],
        history: History,
        target: Release,
        chosen: RuleFilter,
        agreement: Agreement | None = None,
    ) -> None:
        self.rules, self.history, self.chosen, self.agreement = rules, history, chosen, agreement
        self._index = history.releases.index(target)
        self._renames: dict[str, list[tuple[Rule, str, str | None]]] = defaultdict(list)
        self._calls: dict[str, list[tuple[Rule, CallPattern]]] = defaultdict(list)
        self._functions: dict[str, list[tuple[Rule, str]]] = defaultdict(list)
        self._methods: dict[str, dict[Rule, list[CallPattern]]] = defaultdict(dict)
        self._attribute_rules: dict[str, list[Rule]] = defaultdict(list)
        self._node_rules: list[Rule] = []
        self.trigger_words: dict[str, set[str]] = defaultdict(set)
        """For each package, the last words of the names that rules concern, for any target."""
        self.watched_words: set[str] = set()
        """The same for the methods and attributes of instances."""
        self.cache = new_cache()
        for rule in rules.values():
            self._note_words(rule)
            if rule.release is not None and rule.release <= target:
                self._register(rule)
        self.adapters = {name: text for rule in rules.values() for name, text in rule.adapters.items()}
        self.libraries = frozenset({LIBRARY, *self.trigger_words})

    def _note_words(self, rule: Rule) -> None:
        names = [*rule.moves, *rule.removed]
        if self._is_on(rule):
            names += [*rule.names, *rule.called, *rule.runs]
            names += [pattern.name for pattern in rule.calls if not _is_method(pattern)]
            self.watched_words.update(last_word(pattern.name) for pattern in filter(_is_method, rule.calls))
            self.watched_words.update(rule.methods, rule.attributes)
        for name in names:
            self.trigger_words[name.partition(".")[0]].add(last_word(name))

    def _is_on(self, rule: Rule) -> bool:
        return rule.kind != "modernise" or self.chosen.allows(rule.id, rule.kind)

    def _register(self, rule: Rule) -> None:
        for old, new in (*rule.moves.items(), *((name, None) for name in rule.removed)):
            self._renames[last_word(old)].append((rule, old, new))
        if not self._is_on(rule):
            return
        for pattern in rule.calls:
            if _is_method(pattern):
                self._methods[last_word(pattern.name)].setdefault(rule, []).append(pattern)
            else:
                self._calls[last_word(pattern.name)].append((rule, pattern))
        for name in (*rule.names, *rule.called, *rule.runs):
            self._functions[last_word(name)].append((rule, name))
        for word in (*rule.methods, *rule.attributes):
            self._attribute_rules[word].append(rule)
        if rule.nodes:
            self._node_rules.append(rule)

    @property
    def index(self) -> int:
        """The target's position among the releases."""
        if self.agreement:
            self.agreement.narrow(1 << self._index)
        return self._index

    @property
    def target(self) -> Release:
        return self.history.releases[self.index]

    @about_target
    def is_before(self, release: Release) -> bool:
        return self.target < release

    @about_target
    def is_after(self, release: Release) -> bool:
        return self.target > release

    @about_target
    def method_patterns(self, word: str) -> dict[Rule, list[CallPattern]]:
        return self._methods.get(word, {})

    @about_target
    def attribute_rules(self, word: str) -> list[Rule]:
        """The function rules that look at a method or an attribute."""
        return self._attribute_rules.get(word, [])

    @about_target
    def node_rules(self) -> list[Rule]:
        """Those that look at kinds of node."""
        return self._node_rules

    def timeline(self, name: str) -> tuple[Symbol | Absent, ...]:
        if within(name, LIBRARY):
            return self.history.timeline(name)
        return (Absent.UNKNOWN,) * len(self.history.releases)

    @about_target
    def lookup(self, name: str) -> Symbol | Absent:
        """What the target has under a name."""
        return self.timeline(name)[self.index]

    @about_target
    def exports(self, module: str) -> frozenset[str] | None:
        """What a star import of a module binds in any release up to the target."""
        releases = self.history.releases[: self.index + 1] if within(module, LIBRARY) else ()
        known = [names for release in releases if (names := self.history.exports(module, release))]
        return frozenset().union(*known) if known else None

    @query
    def installed(self, release: Release) -> Installed:
        """What a program that tests for a release finds on this one."""
        index = self.history.releases.index(release) if release in self.history.releases else self._index

        def has(name: str) -> bool | None:
            found = self.timeline(name)[index]
            return None if found is Absent.UNKNOWN else found is not Absent.MISSING

        return Installed(str(release), has)

    def signature(self, name: str) -> Signature:
        """The target's parameters of a name, or none if they are not known."""
        found = self.lookup(name)
        return (found.signature if isinstance(found, Symbol) else None) or ()

    @about_target
    def is_missing(self, name: str) -> bool:
        return self.lookup(name) is Absent.MISSING

    @about_target
    def same_on_target(self, left: str, right: str) -> bool:
        return left == right or _same(self.lookup(left), self.lookup(right))

    def _was_alias(self, name: str, written: str, rule: Rule) -> bool:
        """Whether two names were one object before a rule's change, or are when it only deprecates."""
        if name == written:
            return True
        pairs = zip(self.history.releases, self.timeline(name), self.timeline(written), strict=True)
        return any(
            _same(left, right) and (release < (rule.release or release) or rule.kind == "modernise")
            for release, left, right in pairs
        )

    @query
    def accepted(self, name: str, shape: Shape | None = None) -> int:
        """A bit for each release that may accept a name, or a call of it. Bit 0 is the oldest."""
        return sum(1 << bit for bit, item in enumerate(self.timeline(name)) if _accepts(item, shape))

    @about_target
    def accepts(self, name: str, shape: Shape | None) -> bool:
        return bool(self.accepted(name, shape) >> self.index & 1)

    def position(self, release: Release) -> int:
        """How many known releases come before this one."""
        return bisect_left(self.history.releases, release)

    @about_target
    def rejected_since(self, name: str, shape: Shape | None, release: Release) -> bool:
        return not (self.accepted(name, shape) & (2 << self.index) - 1) >> self.position(release)

    def signatures(self, name: str, current: str, inputs: bool = False) -> Signatures:
        """A name's parameters in each release up to the target, following it to its current name."""
        timeline = self.timeline(name)[: self.index]
        pairs = zip(timeline, self.timeline(current), strict=False)
        earlier = (
            timeline if name == current else [new if old is Absent.MISSING else old for old, new in pairs]
        )
        return tuple(
            [
                (symbol.inputs if inputs else symbol.signature) if type(symbol) is Symbol else None
                for symbol in (*earlier, self.lookup(current))
            ]
        )

    @about_target
    def has_call_rules_within(self, prefix: str, itself: bool = True) -> bool:
        """Whether moving a name is not enough, because calls of it or of its members change too."""
        names = [pattern.name for entries in self._calls.values() for _, pattern in entries]
        names += [name for entries in self._functions.values() for _, name in entries]
        return any(within(name, prefix) and (itself or name != prefix) for name in names)

    @about_target
    def entry(self, name: str) -> Entry:
        loss = self._loss(name)
        current = name if loss is None else loss.new and loss.new + name[len(loss.old) :]
        patterns: dict[Rule, list[CallPattern]] = {}
        functions: dict[Rule, str] = {}
        for spelling in dict.fromkeys(filter(None, (name, current))):
            for rule, pattern in self._calls.get(last_word(spelling), ()):
                if self._was_alias(spelling, pattern.name, rule) and pattern not in patterns.get(rule, ()):
                    patterns.setdefault(rule, []).append(pattern)
            for prefix in prefixes(spelling):
                for rule, written in self._functions.get(last_word(prefix), ()):
                    is_wanted = prefix == spelling or written in rule.names
                    if is_wanted and self._was_alias(prefix, written, rule):
                        functions[rule] = written
        return Entry(loss, current, patterns, functions)

    def _loss(self, name: str, hops: int = 0) -> Loss | None:
        loss = self._written_loss(name) or self._derived_loss(name)
        if loss is None or loss.new is None or loss.new.endswith(")"):
            return loss
        moved = loss.new + name[len(loss.old) :]
        if not self.is_missing(moved):
            return loss
        # Changes compose: the name that a rule gives may have moved again, or lack this member.
        later = self._loss(moved, hops + 1) if hops < _MAX_HOPS else None
        if later and later.new:
            return loss._replace(old=name, new=later.new + moved[len(later.old) :])
        if later and later.rule.release:
            return later._replace(old=name)
        own = self._derived_loss(name, whole=True)
        return own or loss._replace(old=name, new=None)

    def _written_loss(self, name: str) -> Loss | None:
        for prefix in prefixes(name):
            for rule, old, new in self._renames.get(last_word(prefix), ()):
                assert rule.release is not None
                is_modernise = rule.kind == "modernise"
                if is_modernise and not (self.chosen.allows(rule.id, rule.kind) or self.is_missing(prefix)):
                    continue
                if not self._was_alias(prefix, old, rule):
                    continue
                # An alias may outlive the name that the rule was written for.
                if prefix != old and self.is_missing(old) and not self.is_missing(prefix):
                    continue
                unknown = self.lookup(prefix) is Absent.UNKNOWN and rule.kind == "required"
                certain = is_modernise or unknown or self.rejected_since(prefix, None, rule.release)
                if not certain and self.is_missing(prefix):
                    # It outlived the change, and may have meant something else since.
                    if new is not None:
                        continue
                    certain = True
                if not certain and self.is_missing(name):
                    # Only something below it is gone: with this change, or with a later one.
                    if not self.rejected_since(name, None, rule.release):
                        continue
                    certain = new is None
                return Loss(rule, rule.release, prefix, new, rule.message, rule.remedy, certain)
        return None

    def _derived_loss(self, name: str, whole: bool = False) -> Loss | None:
        if not self.is_missing(name):
            return None
        releases = self.history.releases
        missing = [prefix for prefix in prefixes(name) if self.is_missing(prefix)]
        moves = (self._derived_move(prefix) for prefix in ([name] if whole else reversed(missing)))
        for move in moves:
            if move and move.new and not self.is_missing(move.new + name[len(move.old) :]):
                return move
        present = [index for index, item in enumerate(self.timeline(name)) if item is not Absent.MISSING]
        earlier = [index for index in present if index < self.index]
        if earlier:
            timeline = self.timeline(name)
            seen = max((i for i in earlier if isinstance(timeline[i], Symbol)), default=earlier[-1])
            release = releases[timeline.index(Absent.MISSING, seen)]
            guess = find_successor(self.history, name, releases[seen], self.target)
            remedy = (
                f"The likeliest successor is `{short(guess.name)}`; compare the two."
                if guess
                else REMOVED.remedy
            )
            return Loss(
                REMOVED, release, name, None, f"`{short(name)}` is gone since {label(release)}.", remedy, True
            )
        if present:
            release = releases[present[0]]
            message = f"`{short(name)}` arrives in {label(release)}, after the target {label(self.target)}."
            return Loss(TOO_NEW, release, name, None, message, TOO_NEW.remedy, True)
        message = f"No known release has `{short(name)}`."
        return Loss(UNKNOWN_NAME, self.target, name, None, message, UNKNOWN_NAME.remedy, True)

    def _derived_move(self, name: str) -> Loss | None:
        earlier = [i for i, item in enumerate(self.timeline(name)[: self.index]) if isinstance(item, Symbol)]
        releases = self.history.releases
        found = find_successor(self.history, name, releases[earlier[-1]], self.target) if earlier else None
        if found is None or not found.certain:
            return None
        release = releases[earlier[-1] + 1]
        message = f"`{short(name)}` is gone since {label(release)}."
        return Loss(MOVED, release, name, found.name, message, f"Use `{short(found.name)}`.", True)


def _is_method(pattern: CallPattern) -> bool:
    return pattern.old.startswith(("(self,", "(self)"), len(pattern.name))


def _same(left: Symbol | Absent, right: Symbol | Absent) -> bool:
    return isinstance(left, Symbol) and isinstance(right, Symbol) and left.home == right.home


def _accepts(found: Symbol | Absent, shape: Shape | None) -> bool:
    if isinstance(found, Absent):
        return found is Absent.UNKNOWN
    if shape is None or found.raises or found.signature is None:
        return shape is None or not found.raises
    return rejection(found.signature, shape) is None
