"""The little of a plan that Dagster's definitions are made from. All else is read when an import runs."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import dagster as dg
import yaml
from dagster._core.definitions.definitions_load_context import StateBackedDefinitionsLoader
from pydantic import TypeAdapter, ValidationError

from video_pipeline.defs.names import Names
from video_pipeline.defs.plain import plain
from video_pipeline.errors import PipelineError
from video_pipeline.plan.loading import load_plan
from video_pipeline.plan.model import Plan, UpstreamAsset


@dataclass(frozen=True)
class Outline:
    file: str
    catalog: str | None = None
    schedule: str | None = None
    timezone: str = "UTC"
    error: str | None = None
    upstream: str | None = None
    """The key of the asset that is the catalog."""
    reads_shopify: bool = False

    @classmethod
    def of(cls, plan: Plan) -> Self:
        if plan.schedule and not _is_cron(plan.schedule):
            raise plan.origin.error(("schedule",), 'this is not a cron schedule such as "0 2 * * *"')
        upstream = plan.source.asset if isinstance(plan.source, UpstreamAsset) else None
        return cls(
            str(plan.origin.file.absolute()),
            plan.catalog,
            plan.schedule,
            plan.timezone,
            upstream=upstream,
            reads_shopify=plan.reads_shopify,
        )


def outlines_of(files: list[Path]) -> list[Outline]:
    """In a run's process, as they were when the code location loaded. An edit since cannot make its job vanish."""
    return [Outline(**stored) for stored in _AsLoaded(files).get_or_fetch_state()]


class _AsLoaded(StateBackedDefinitionsLoader[list[dict[str, Any]]]):
    defs_key = "video_pipeline/outlines"

    def __init__(self, files: list[Path]) -> None:
        self._files = files

    def fetch_state(self) -> list[dict[str, Any]]:
        outlines = [_read(file) for file in self._files]
        owners: dict[str, Outline] = {}
        # A plan that loads keeps its name against one that does not.
        for outline in sorted(outlines, key=lambda outline: bool(outline.error)):
            owners.setdefault(Names(outline.catalog or "").group, outline)
        return [asdict(_yielding_to(owners[Names(each.catalog or "").group], each)) for each in outlines]

    def defs_from_state(self, state: list[dict[str, Any]]) -> dg.Definitions:
        return dg.Definitions()


def _yielding_to(owner: Outline, outline: Outline) -> Outline:
    if owner is outline or not outline.catalog:
        return outline
    clash = f"{outline.file}, catalog: {owner.file} has this name too; give each plan its own"
    return Outline(outline.file, error=outline.error or clash)


def _read(file: Path) -> Outline:
    try:
        return Outline.of(load_plan(file))
    except PipelineError as error:
        values = _valid_lines(file)
        if not _is_cron(values.get("schedule")):
            values["schedule"] = None
        return Outline(str(file.absolute()), error=plain(error), **values)


def _is_cron(text: str | None) -> bool:
    """By Dagster's rules, which are stricter than the plan's."""
    with suppress(dg.DagsterInvalidDefinitionError):
        return bool(text and dg.ScheduleDefinition(job_name="any", cron_schedule=text))
    return False


def _valid_lines(file: Path) -> dict[str, Any]:
    """What a plan that does not load still says clearly, so that its queue goes on and an import says why not."""
    values = {}
    with suppress(OSError):
        for line in file.read_text(encoding="utf-8-sig", errors="replace").splitlines():
            key, _, value = line.partition(":")
            if key in ("catalog", "schedule", "timezone"):
                with suppress(yaml.YAMLError, ValidationError):
                    kind: Any = Plan.model_fields[key].rebuild_annotation()
                    values[key] = TypeAdapter(kind).validate_python(yaml.safe_load(value))
    return values
