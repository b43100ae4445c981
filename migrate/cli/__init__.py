"""The `msmigrate` command. Each module here that defines `command` is a subcommand of its name."""

import gc
import importlib
import io
import os
import sys
from contextlib import suppress
from typing import NoReturn

import click

from migrate.errors import InputError

COMMANDS = ("upgrade", "check", "report", "diff", "rules", "verify", "compare")


class _Commands(click.Group):
    """Imports only the subcommand that runs, which keeps the start quick."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["arguments"] = list(args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except InputError as error:
            click.echo(f"error: {error}", err=True)
            ctx.exit(2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="msmigrate")
def cli() -> None:
    """Upgrade MindSpore code to a later release so that it still computes the same numbers."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A GBK console cannot show every character of a user's code.
            stream.reconfigure(errors="backslashreplace")
    # Syntax trees are many small objects without cycles, so searching them for garbage is wasted time.
    gc.set_threshold(500_000)
    words = sys.argv[1:]
    if sys.platform == "win32":
        words = list(map(os.path.expanduser, words))
        # Otherwise a git.exe in the user's project would be run in place of git.
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    try:
        # Click would expand the wildcards of every argument on Windows, those of `--exclude` too.
        cli(words, prog_name="msmigrate", windows_expand_args=False)
    except OSError as error:
        _fail(f"{error.filename!r}: {error.strerror}" if error.filename else error.strerror or str(error))
    except MemoryError:
        _fail("there is not enough memory")
    finally:
        gc.freeze()


def _fail(message: str) -> NoReturn:
    with suppress(OSError):
        click.echo(f"error: {message}", err=True)
    # On its way out, Python would try again to flush what cannot be written, and change the status.
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for descriptor in (1, 2):
        os.dup2(nowhere, descriptor)
    sys.exit(2)
