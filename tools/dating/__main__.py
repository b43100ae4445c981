"""Run the rules' examples on every installable release, and record those whose date and spelling agree."""

import json
import sys
from contextlib import ExitStack
from pathlib import Path

import click

from migrate.compare.environments import cache_folder
from migrate.errors import did_you_mean
from migrate.rules.dating import RECORD, Dating, fingerprint, recorded
from migrate.rules.loader import load_rules
from tools.dating.runtimes import INSTALLABLE, started
from tools.dating.witnesses import judge, read_excuses

HEADER = "# Written by `python -m tools.dating`. docs/maintainers/built-in-rules.md explains it.\n"


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("rule_ids", nargs=-1, metavar="[RULE]...")
def main(folder: Path, rule_ids: tuple[str, ...]) -> None:
    rules = {rule.id: rule for rule in load_rules().rules.values() if rule.checked == "run"}
    for rule_id in rule_ids:
        if rule_id not in rules:
            raise click.UsageError(f"{rule_id!r} is no rule that is run.{did_you_mean(rule_id, rules)}")
    launchers = {release: folder / f"python-{release}" for release in INSTALLABLE}
    if missing := [release for release, launcher in launchers.items() if not launcher.exists()]:
        raise click.UsageError(f"first install the rest: .ci/runtimes {folder} {' '.join(missing)}")

    datings = {rule_id: dating for rule_id, dating in recorded().items() if rule_id in rules}
    chosen, excuses, failed = rule_ids or tuple(rules), read_excuses(), 0
    with ExitStack() as stack:
        runtimes = {
            release: stack.enter_context(started(launcher, cache_folder() / "witnesses"))
            for release, launcher in launchers.items()
        }
        for rule in map(rules.__getitem__, chosen):
            verdict = judge(rule, INSTALLABLE, runtimes.__getitem__, excuses)
            for example, release, text in verdict.disagreements:
                click.echo(f"{rule.id}, example {example}, on {release}: {text}")
            if not verdict.ran:
                click.echo(f"{rule.id}: no example ran. One has to be written for an installable release.")
            if verdict.disagreements or not verdict.ran:
                failed += 1
                datings.pop(rule.id, None)
                continue
            ran = [runtimes[release].version for release in INSTALLABLE if release in verdict.ran]
            changed = (runtimes[release].version for release in INSTALLABLE if release in verdict.changed)
            datings[rule.id] = Dating(fingerprint(rule), ran, next(changed, None))
    write_record(datings)
    click.echo(f"Rules: {len(chosen) - failed} agree with {len(INSTALLABLE)} releases, {failed} do not.")
    sys.exit(1 if failed else 0)


def write_record(datings: dict[str, Dating]) -> None:
    lines = [HEADER]
    for rule_id, dating in sorted(datings.items()):
        lines.append(f"\n[{rule_id}]\n")
        lines += [f"{key} = {json.dumps(value)}\n" for key, value in dating._asdict().items() if value]
    RECORD.write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
