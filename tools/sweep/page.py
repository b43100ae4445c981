"""Write the list at the end of the page of limits: python -m tools.sweep.page."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from migrate.api import known

PAGE = Path(__file__).parents[2] / "docs/limits.md"
TITLE = "## Known differences"
_HEAD = f"""\
{TITLE}

What releases do otherwise under the same name, and `upgrade` leaves alone: the change depends on a dtype
or on the data, or one of the results is a bug. `msmigrate diff OLD NEW` lists those between two releases,
and `compare` names those that lie where a run differs.
"""


def _names(names: Iterable[str]) -> str:
    return ", ".join(f"`{name.removeprefix('mindspore.')}`" for name in names)


def _table(title: str, differences: list[known.KnownDifference]) -> Iterator[str]:
    yield f"\n### {title}\n\n| Difference | When, and where |\n|---|---|"
    groups = defaultdict(list)
    for each in differences:
        groups[f"{each.what} {each.remedy}".strip()].append(
            f"{each.period.capitalize()}: {_names(each.names)}."
        )
    yield from (f"| {what} | {' '.join(places)} |" for what, places in groups.items())


def page() -> str:
    lines = [PAGE.read_text(encoding="utf-8").partition(TITLE)[0] + _HEAD.rstrip()]
    lines += _table("Changes", [each for each in known.written() if not each.is_bug])
    lines += _table("Bugs", [each for each in known.written() if each.is_bug])
    lines.append(
        "\n### Lapses\n\nSome calls of these depart from their result, and a later release takes that back."
    )
    lines.append("\n| When | Raise | Give something else |\n|---|---|---|")
    periods = defaultdict(list)
    for each in sorted(known.lapses(), key=lambda each: (each.since.at, each.until.at)):
        periods[each.period].append(each)
    for period, found in periods.items():
        loud = [each.names[0] for each in found if each.effects == ("error",)]
        quiet = [each.names[0] for each in found if each.effects != ("error",)]
        lines.append(f"| {period.capitalize()} | {_names(loud)} | {_names(quiet)} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
