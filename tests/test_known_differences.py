"""The page of limits says what the real releases do."""

import re
from pathlib import Path

import pytest
import tomli

from tests.helpers import upgrade

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "fixtures/known_differences"
PRELUDE = (FOLDER / "prelude.py").read_text(encoding="utf-8")
CLAIMS = {
    path.stem: tomli.loads(path.read_text(encoding="utf-8"))["claim"]
    for path in sorted(FOLDER.glob("*.toml"))
}
EACH_CLAIM = [
    pytest.param(claim, id=re.sub(r"\W+", "-", claim["row"]).strip("-"))
    for claims in CLAIMS.values()
    for claim in claims
]


def table_rows(text):
    bodies = re.findall(r"^\|---.*\n((?:\|.*\n)+)", text, re.MULTILINE)
    return "".join(bodies).splitlines()


def describe(value):
    """Put one of the runner's values into words, with four significant digits."""
    match value:
        case {"dtype": "bool", "shape": [], "data": [truth]}:
            return str(bool(truth))
        case {"dtype": dtype, "shape": shape, "data": data}:
            # Adding zero drops the sign of -0.0.
            return " ".join([f"{dtype}{shape or ''}", *(f"{number + 0.0:.4g}" for number in data)])
        case list():
            return f"({', '.join(map(describe, value))})"
    return value


def printed(answer):
    """One line for each call of `print`, or the class of the error that ended the program."""
    if "error" in answer:
        return [answer["error"].partition(":")[0]]
    return [", ".join(map(describe, values)) for values in answer["values"]]


def test_each_written_row_is_run_or_marked_as_read():
    page = (
        (ROOT / "docs/limits.md")
        .read_text(encoding="utf-8")
        .partition("## Changes without a written rule")[2]
    )
    written = [row for row in table_rows(page.partition("## Known differences")[0]) if "(*read*" not in row]
    quotes = [claim["row"] for claims in CLAIMS.values() for claim in claims]
    assert [row for row in written if not any(quote in row for quote in quotes)] == []
    assert [quote for quote in quotes if sum(quote in row for row in table_rows(page)) != 1] == []


@pytest.mark.parametrize("claim", EACH_CLAIM)
def test_the_releases_print_what_is_claimed(claim, running):
    source, mode = f"{PRELUDE}\n\n{claim['program']}", claim.get("mode", "pynative")
    old, new = claim.get("both") or claim.get("old"), claim.get("both") or claim["new"]
    expected = {"1.10": old, "2.10": new} if old else {"2.10": new}
    answers = {release: running(release).run(source, None, mode) for release in expected}
    assert {release: printed(answer) for release, answer in answers.items()} == expected, answers
    if claim.get("repaired"):
        assert printed(running("2.10").run(upgrade(source)[0], None, mode)) == old
