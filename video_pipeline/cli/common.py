"""What the commands share: options, exit statuses, and opening the state."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from datetime import date
from decimal import Decimal
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from video_pipeline.errors import PlanError

if TYPE_CHECKING:
    from video_pipeline.operations.job_filter import JobFilter
    from video_pipeline.pipeline import Pipeline
    from video_pipeline.plan.model import Plan


class Exit(IntEnum):
    DONE = 0
    FAILED = 1
    AWAITING = 3
    """Done, but something awaits a person or budget."""


PlanFile = Annotated[Path, typer.Argument(metavar="PLAN", help="The plan file.", show_default=False)]
SourceOption = Annotated[str | None, typer.Option("--source", metavar="FILE", help="Instead of the plan's source.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
CatalogOption = Annotated[str | None, typer.Option("--catalog", metavar="NAME", help="Only this catalog.")]
ProviderOption = Annotated[str | None, typer.Option("--provider", metavar="NAME", help="Only this provider.")]
Keys = Annotated[list[str] | None, typer.Argument(metavar="[KEY_OR_SKU]...", help="Job keys or product ids.")]
Skus = Annotated[list[str] | None, typer.Option("--sku", metavar="ID", help="Only this product; repeatable.")]
ErrorClassOption = Annotated[str | None, typer.Option("--error-class", metavar="CLASS", help="Only this error class.")]
KeepExisting = Annotated[
    bool, typer.Option("--keep-existing", help="Apply a changed prompt or model only to products without a clip.")
]
Everything = Annotated[bool, typer.Option("--all", help="Every job that it applies to.")]


def open_pipeline(*, create: bool = False) -> "Pipeline":
    from video_pipeline.pipeline import Pipeline
    from video_pipeline.settings import Settings

    return Pipeline.open(Settings.load(), create=create)


@contextmanager
def plan_and_pipeline(file: Path) -> Iterator[tuple["Plan", "Pipeline"]]:
    """For a command that imports. An ended price leaves the feeds whatever fails, even the plan."""
    from video_pipeline.delivery.withdrawing import withdrawing
    from video_pipeline.plan.loading import load_plan

    try:
        plan = load_plan(file)
    except PlanError:
        with open_pipeline() as pipeline, withdrawing(pipeline):
            raise
    with open_pipeline(create=True) as pipeline, withdrawing(pipeline):
        yield plan, pipeline


def job_filter(
    names: list[str] | None, skus: list[str] | None, catalog: str | None, error_class: str | None, everything: bool
) -> "JobFilter":
    from video_pipeline.operations.job_filter import JobFilter
    from video_pipeline.queue.identity import is_job_key

    if not (names or skus or catalog or error_class or everything):
        raise typer.BadParameter("name the jobs by key, --sku, --catalog or --error-class, or pass --all")
    keys = [name for name in names or () if is_job_key(name)]
    products = [*(skus or ()), *(name for name in names or () if name not in keys)]
    if keys and products:
        raise typer.BadParameter("name either job keys or products, not both")
    return JobFilter(keys, products, catalog, error_class)


def print_json(value: object) -> None:
    print(json.dumps(value, default=_as_json))


def finish(status: Exit) -> NoReturn:
    raise typer.Exit(status)


def _as_json(value: object) -> object:
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, date):
        return value.isoformat()
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    raise TypeError(type(value))
