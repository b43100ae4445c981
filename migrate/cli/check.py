"""`msmigrate check`."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

import click

from migrate.cli.common import code_options, echo_problems, own_command, paths_argument, prepare
from migrate.cli.output import choose_format, output_option, protect_inputs, send, send_text
from migrate.engine.model import Result
from migrate.engine.plan import Job
from migrate.engine.suggestion import suggest
from migrate.engine.worker import catalogue_for
from migrate.errors import InputError
from migrate.report.findings.text import (
    check_summary,
    count,
    findings_text,
    printable,
    problem_text,
    undecided_text,
)

_SUFFIXES = {"json": ".json", "sarif": ".sarif", "junit": ".xml", "markdown": ".md"}
_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("check")
@paths_argument
@code_options
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", *_SUFFIXES, "github", "gitlab"]),
    help="[default: text]",
)
@output_option
@click.option("--baseline", type=_FILE, help="Report only the findings that this file does not hold.")
@click.option("--write-baseline", "record", type=_FILE, help="Record today's findings in this file.")
@click.option("-v", "--verbose", is_flag=True, help="List every site.")
def command(
    paths: tuple[str, ...],
    output_format: str | None,
    output: Path | None,
    baseline: Path | None,
    record: Path | None,
    verbose: bool,
    **shared: Any,
) -> None:
    """Report what an upgrade would change, and edit nothing."""
    if record and (baseline or output or output_format):
        raise InputError("--write-baseline cannot be combined with --baseline, --format or --output")
    output_format = choose_format(output_format, output, _SUFFIXES)
    job = prepare(paths, **shared)
    if record:
        _record(job, record)
    protect_inputs(output, job.files, baseline)
    job.options = replace(job.options, with_edits=output_format == "sarif")
    result, known = _run_against(job, baseline) if baseline else (job.run(), 0)
    summary = check_summary(result, result.findings)
    if baseline:
        summary += f" The baseline holds {count(known, 'known site')}."
    if output or output_format != "github":
        echo_problems(result)
    if output_format == "text":
        send_text([*_text(result, verbose, with_problems=bool(output)), summary], output)
    elif output_format == "json":
        from migrate.report.findings.json_format import findings_json

        more = {"baselined": known} if baseline else {}
        suggestion = suggest(result) if result.undecided else None
        send(findings_json(result, result.findings, suggestion, **more), output)
    else:
        send(_for_ci(output_format, result, summary), output)
    if output:
        click.echo(f"{summary} Wrote {printable(str(output))}.", err=True)
    sys.exit(2 if result.problems else 1 if result.findings else 0)


def _text(result: Result, verbose: bool, with_problems: bool) -> Iterator[str]:
    yield from findings_text(result.findings, verbose=verbose)
    if result.undecided:
        yield from (*undecided_text(result.undecided, suggest(result), own_command(), verbose=verbose), "")
    if with_problems:
        yield from map(problem_text, result.problems)


def _for_ci(output_format: str, result: Result, summary: str) -> str:
    from migrate.report.findings.identity import lines_in_files
    from migrate.report.findings.portable import relative_paths, with_paths

    rules, rename = catalogue_for(result.options).rules, relative_paths(result)
    result, file_lines = with_paths(result, rename), lines_in_files(result, rename)
    if output_format == "gitlab":
        from migrate.report.findings.gitlab import code_quality

        return code_quality(result, file_lines)
    if output_format == "sarif":
        from migrate.report.findings.sarif import sarif_log

        return sarif_log(result, rules, rename, file_lines, summary)
    if output_format == "junit":
        from migrate.report.findings.junit import junit_xml

        return junit_xml(result, summary)
    if output_format == "markdown":
        from migrate.report.findings.markdown import findings_markdown

        return findings_markdown(result, rules, summary)
    from migrate.report.findings.github import annotations

    return "\n".join(annotations(result, summary))


def _run_against(job: Job, path: Path) -> tuple[Result, int]:
    """The new findings, and how many sites are known."""
    from migrate.engine.baseline import read_baseline, without_known

    baseline = read_baseline(path)
    whole = job.run()
    new = without_known(whole, baseline)
    return new, _sites(whole) - _sites(new)


def _record(job: Job, path: Path) -> NoReturn:
    from migrate.engine.baseline import Recorder, baseline_to_update, updated, write_baseline

    baseline = baseline_to_update(path)
    result = job.run(Recorder)
    echo_problems(result)
    apart = {file.path: own.applied_to(job.options) for own, files in job.apart.items() for file in files}
    write_baseline(path, updated(baseline, result, apart))
    sites = f"{count(_sites(result), 'site')} of {count(len(result.files), 'file')}"
    click.echo(f"Recorded {sites} in {printable(str(path))}.")
    sys.exit(2 if result.problems else 0)


def _sites(result: Result) -> int:
    return sum(len(item.findings) for item in result.files)
