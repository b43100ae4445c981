"""The cache of answers."""

from types import SimpleNamespace

import pytest

from migrate.source.query import linked_query, new_cache


def test_a_question_that_failed_is_asked_again_and_not_taken_for_a_circle():
    owner, faults = SimpleNamespace(links=new_cache()), [RecursionError()]

    @linked_query(in_a_circle="nothing")
    def doubled(owner, number):
        if faults:
            raise faults.pop()
        return 2 * number

    with pytest.raises(RecursionError):
        doubled(owner, 2)
    assert doubled(owner, 2) == 4
