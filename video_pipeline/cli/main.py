"""The `video-pipeline` command."""

import io
import logging
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from video_pipeline import __version__
from video_pipeline.cli import (
    catalog_commands,
    delivery_commands,
    operating_commands,
    page_commands,
    reading_commands,
    upkeep_commands,
    work_commands,
)
from video_pipeline.cli.common import Exit
from video_pipeline.errors import PipelineError

_COMMANDS: dict[str, list[Callable[..., None]]] = {
    "Make videos": [
        catalog_commands.init,
        catalog_commands.check,
        catalog_commands.import_,
        work_commands.run,
        work_commands.work,
        work_commands.ui,
    ],
    "Inspect": [reading_commands.status, reading_commands.show, reading_commands.providers],
    "Operate": [
        operating_commands.pause,
        operating_commands.resume,
        operating_commands.budget,
        operating_commands.confirm,
        operating_commands.renew,
        operating_commands.retry,
        operating_commands.resolve,
        operating_commands.approve,
        operating_commands.reject,
        operating_commands.block,
        operating_commands.unblock,
        operating_commands.retire,
    ],
    "Review and publish": [
        delivery_commands.preview,
        page_commands.review,
        delivery_commands.export,
        delivery_commands.costs,
    ],
    "Upkeep": [upkeep_commands.verify, upkeep_commands.judge, upkeep_commands.prune],
}

# Without pretty exceptions, whose local variables could show a key.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for panel, commands in _COMMANDS.items():
    for command in commands:
        app.command(command.__name__.rstrip("_"), rich_help_panel=panel)(command)
database_app = typer.Typer(no_args_is_help=True, help="Manage the ledger's database.")
database_app.command()(upkeep_commands.upgrade)
database_app.command()(upkeep_commands.copy)
app.add_typer(database_app, name="db", rich_help_panel="Upkeep")


def _print_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback(epilog="Exit status: 0 done, 1 refused or failed, 2 wrong usage, 3 waiting for a person or budget.")
def options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Turn a shop's catalog into video ads and feeds. To try it: video-pipeline init shop"""


def main() -> None:
    own_log = logging.getLogger("video_pipeline")
    own_log.addHandler(logging.StreamHandler())
    # One thread for each encode and decode is all that we use; idle BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except (PipelineError, OSError) as error:
        cause = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else error
        print(f"Error: {cause}", file=sys.stderr)
        sys.exit(Exit.FAILED)
