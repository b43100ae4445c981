"""Write the table of what operators return: python -m tools.operator_results OLDEST_PYTHON ... NEWEST."""

import json
import sys
import tempfile
import textwrap
from collections.abc import Iterable
from pathlib import Path

import tomli

from migrate.api.history import bundled
from migrate.api.model import Symbol
from tools.operator_results.claims import holds
from tools.operator_results.derive import Record, derive, needs_tensor
from tools.operator_results.launch import run_module

HERE = Path(__file__).resolve().parent
TABLE = HERE.parents[1] / "migrate/semantics/library/operators.toml"
YAML_FACTS = HERE.parents[1] / "migrate/api/data/operators.txt"
HEADER = """\
# What MindSpore's operators, layers and Tensor methods return. See docs/maintainers/history.md.
# Written by `python -m tools.operator_results`: edit its corrections.toml, not this file.

# Names whose first input has to be a Tensor: they raise for an ndarray, a number, a list and a tuple.
"""


def probe(python: str | Path, names: Iterable[str] = ()) -> dict[str, Record]:
    """Call the names, or all that there are, on the release that this interpreter has."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "calls.jsonl")
        run_module(python, "tools.operator_results.probe", [out, *names], folder)
        return read_records(out)


def read_records(path: Path) -> dict[str, Record]:
    return {record["name"]: record for record in map(json.loads, path.read_text().splitlines())}


def by_name(calls: dict[str, str]) -> dict[str, str]:
    return {name: result for result, names in calls.items() for name in names.split()}


def yaml_facts() -> dict[str, list[dict[str, str]]]:
    facts: dict[str, list[dict[str, str]]] = {}
    for line in YAML_FACTS.read_text().splitlines()[:-1]:
        operator, _, text = line.split("\t")
        facts.setdefault(f"ops.{operator}", []).append(json.loads(text))
    return facts


def contradictions(results: dict[str, str], release: dict[str, Record]) -> list[str]:
    """One line for each name that some call shows to be wrong."""
    wrong = {
        name: f"{name}: {results[name]} is not true of {call}"
        for name in results.keys() & release.keys()
        for call in release[name]["calls"]
        if not holds(results[name], call["result"], call)
    }
    return sorted(wrong.values())


def build(releases: list[dict[str, Record]]) -> tuple[dict[str, str], list[str]]:
    corrections = tomli.loads((HERE / "corrections.toml").read_text())
    left_out = corrections["left_out"].split()
    kinds = {kind: words.split() for kind, words in corrections["words"].items()}
    yaml = yaml_facts()
    results, strict = by_name(corrections["calls"]), []
    for name in {name for release in releases for name in release}.difference(left_out):
        records = [release[name] for release in releases if name in release]
        word = name.rpartition(".")[2].lower().replace("_", "")
        kinds_of_name = {kind for kind in kinds if word in kinds[kind]}
        if has_inplace_option(name):
            kinds_of_name.add("views")
        if result := results.get(name) or derive(records, yaml.get(name, []), kinds_of_name):
            results[name] = result
            strict += [name] if needs_tensor(records, result) else []
    return results, strict


def has_inplace_option(name: str) -> bool:
    symbols = [each for each in bundled().timeline(f"mindspore.{name}") if isinstance(each, Symbol)]
    return any(each.name == "inplace" for symbol in symbols for each in symbol.signature or ())


def render(results: dict[str, str], strict: list[str]) -> str:
    def entry(key: str, names: Iterable[str]) -> str:
        lines = textwrap.wrap(" ".join(sorted(names)), 110, break_long_words=False)
        return "\n".join([f'{key} = """', *lines, '"""\n'])

    calls = [
        entry(f'"{result}"', (name for name in results if results[name] == result))
        for result in sorted(set(results.values()))
    ]
    return "".join([HEADER, entry("needs_tensor", strict), "\n[calls]\n", *calls])


def write_table(releases: list[dict[str, Record]]) -> None:
    results, strict = build(releases)
    if wrong := [line for release in releases for line in contradictions(results, release)]:
        sys.exit("\n".join(wrong))
    TABLE.write_text(render(results, strict), newline="\n")
    print(f"{len(results)} results, {len(strict)} names that need a Tensor")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    write_table([probe(python) for python in sys.argv[1:]])
