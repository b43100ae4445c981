"""The one cache: a function's answers are kept by its first argument, and go when that does."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, cast

Cache = defaultdict[Hashable, Any]
"""For each function its answer, or its answers by their arguments."""


def new_cache() -> Cache:
    return defaultdict(dict)


class _Keeps(Protocol):
    cache: Cache


class _KeepsLinks(Protocol):
    links: Cache


_Owner = TypeVar("_Owner", bound=_Keeps)
_Linked = TypeVar("_Linked", bound=_KeepsLinks)
_Answer = TypeVar("_Answer")
_Key = ParamSpec("_Key")
_UNASKED = object()


def query(
    function: Callable[Concatenate[_Owner, _Key], _Answer],
) -> Callable[Concatenate[_Owner, _Key], _Answer]:
    """For an answer that holds as long as its owner does. The other arguments go by position."""

    answer_for: Any = function

    # A run asks millions of these, and packing arguments would double the price of each.
    def of_owner(owner: Any) -> Any:
        answer = owner.cache.get(function, _UNASKED)
        if answer is _UNASKED:
            answer = owner.cache[function] = answer_for(owner)
        return answer

    def of_one(owner: Any, argument: Any) -> Any:
        answer = (answers := owner.cache[function]).get(argument, _UNASKED)
        if answer is _UNASKED:
            answer = answers[argument] = answer_for(owner, argument)
        return answer

    def of_more(owner: Any, *arguments: Any) -> Any:
        answer = (answers := owner.cache[function]).get(arguments, _UNASKED)
        if answer is _UNASKED:
            answer = answers[arguments] = answer_for(owner, *arguments)
        return answer

    by_count = {} if function.__defaults__ else {1: of_owner, 2: of_one}
    cached: Any = by_count.get(function.__code__.co_argcount, of_more)
    return cast("Callable[Concatenate[_Owner, _Key], _Answer]", wraps(function)(cached))


def linked_query(
    *, in_a_circle: object = _UNASKED
) -> Callable[[Callable[Concatenate[_Linked, _Key], _Answer]], Callable[Concatenate[_Linked, _Key], _Answer]]:
    """For an answer that may point into other files, and so goes when any of them is edited or freed.

    A question that comes up again while it is being answered gets `in_a_circle`.
    """

    def decorate(function: Any) -> Any:
        @wraps(function)
        def cached(owner: Any, *arguments: Any) -> Any:
            answer = (answers := owner.links[function]).get(arguments, _UNASKED)
            if answer is _UNASKED:
                answers[arguments] = in_a_circle
                try:
                    answer = answers[arguments] = function(owner, *arguments)
                except BaseException:
                    del answers[arguments]
                    raise
            return answer

        return cached

    return decorate
