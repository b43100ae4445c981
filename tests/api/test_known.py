import json
from pathlib import Path
from typing import get_args

import pytest

from migrate.api import known
from migrate.api.history import bundled
from migrate.api.model import Absent
from migrate.api.releases import parse_release
from migrate.compare.framework import name_known
from migrate.compare.model import Comparison, Conclusion, Divergence, LineRange, Side
from tests.helpers import cli
from tools.sweep.page import page


def ids(old, new, name=None):
    return [each.id for each in known.between(parse_release(old), parse_release(new), name)]


@pytest.mark.parametrize("name", ["LayerNorm", "nn.LayerNorm", "mindspore.ops.LayerNorm"])
def test_a_name_is_found_by_its_end(name):
    assert "layer-norm-epsilon" in ids("1.10", "2.10", name)
    assert "layer-norm-epsilon" in ids("2.10", "1.10", name)
    assert "layer-norm-epsilon" not in ids("2.0", "2.10", name)


def test_part_of_a_word_is_no_name():
    assert ids("1.10", "2.10", "ayerNorm") == []


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("1.10", "2.0", False),
        ("2.0", "2.5", True),
        ("2.2", "2.10", None),
        ("1.10", "2.2", None),
        ("2.1", "2.3", None),
        ("2.2", "2.2", False),
        ("2.5", "2.10", False),
    ],
)
def test_a_release_that_was_not_run_may_be_on_either_side(old, new, expected):
    [variance] = [each for each in known.written() if each.id == "moving-variance"]
    assert variance.separates(parse_release(old), parse_release(new)) is expected


def test_the_catalogue_is_well_formed():
    assert len({(each.id, each.period) for each in known.written()}) == len(known.written())
    entries = [*known.written(), *known.lapses()]
    for each in entries:
        assert each.since or each.until, each.id
        assert each.effects, each.id
        assert set(each.effects) <= set(get_args(known.Effect)), each.id
    names = {name for each in entries for name in each.names}
    assert [name for name in names if set(bundled().timeline(name)) == {Absent.MISSING}] == []


def test_the_manuals_list_is_current():
    assert (Path(__file__).parents[2] / "docs/limits.md").read_text(encoding="utf-8") == page()


def test_diff_shows_rules_and_known_differences_beside_signatures():
    def listed(old, new, name):
        changes = json.loads(cli("diff", old, new, "--name", name, "--format", "json").stdout)["changes"]
        return [(item["change"], item["detail"]) for item in changes]

    assert any(
        kind == "bug" and "epsilon" in detail for kind, detail in listed("1.10", "2.0", "nn.LayerNorm")
    )
    assert not any("epsilon" in detail for _, detail in listed("2.0", "2.10", "nn.LayerNorm"))
    assert any("`default-initialisers`" in detail for _, detail in listed("1.10", "2.10", "nn.Dense"))


def test_compare_names_those_where_a_run_differs(tmp_path):
    script = tmp_path / "train.py"
    script.write_text("y = ops.truncate_div(a, b)\nz = ops.logsumexp(y, 0)\n")

    def notes(old, kind):
        found = Divergence(kind, "Net", "", [LineRange(script, 1, 1)])
        found.error = 1.0
        name_known(Comparison(Conclusion.DIFFERS, Side("", old), Side("", "2.10"), [found]), {})
        return [each.what for each in found.resembles]

    assert ["does not truncate" in note for note in notes("1.10", "output")] == [True]
    assert not any("does not truncate" in note for note in (*notes("2.0", "output"), *notes("1.10", "error")))
