"""Asset checks on the queue's health."""

from collections.abc import Iterator

import dagster as dg

from video_pipeline.defs.import_events import report_check
from video_pipeline.defs.names import Names
from video_pipeline.defs.next_steps import cause_and_cure
from video_pipeline.defs.parked import NOTHING_PARKED, nothing_parked
from video_pipeline.defs.plain import plain
from video_pipeline.defs.resources import PipelineResource
from video_pipeline.pipeline import Pipeline
from video_pipeline.reports.status import queue_status
from video_pipeline.reports.troubles import troubles
from video_pipeline.reports.waits import Wait, Waits


class HealthLimits(dg.Config):
    unknown_submits: int = 0
    queue_age_hours: float = 24
    review_backlog: int = 100


_CAN_BUY, _NEEDS_NOBODY = "can_buy", "needs_nobody"
_DESCRIPTIONS = {
    "unknown_submits": "Submits that may have been billed, and are not settled yet.",
    "queue_age_hours": "How long the next clip to be sent has waited.",
    "review_backlog": "Jobs that wait for approval.",
}


def health_checks(names: Names) -> dg.AssetChecksDefinition:
    # On the job set, as a check on `video` would run for each partition, and not at all when one fails.
    asset = names.asset("video_jobs")

    @dg.multi_asset_check(
        name=names.of("check_health"),
        specs=[
            *(dg.AssetCheckSpec(name, asset=asset, description=text) for name, text in _DESCRIPTIONS.items()),
            dg.AssetCheckSpec(
                _CAN_BUY, asset=asset, description="Fails while a key, credit, budget or pause stops buying."
            ),
            dg.AssetCheckSpec(NOTHING_PARKED, asset=asset, description="Lists the jobs that only a person can move."),
            dg.AssetCheckSpec(_NEEDS_NOBODY, asset=asset, description="Fails whenever `status --check` would."),
        ],
    )
    def health(config: HealthLimits, video_pipeline: PipelineResource) -> Iterator[dg.AssetCheckResult]:
        with video_pipeline.open() as pipeline, pipeline.database.read() as tx:
            status, waits = queue_status(tx, names.catalog), Waits(tx, names.catalog).of()
            parked = nothing_parked(tx, pipeline.store, names)
            found = troubles(pipeline, names.catalog)
        yield from (_can_buy(names, waits), parked)
        yield dg.AssetCheckResult(
            passed=not found,
            asset_key=asset,
            check_name=_NEEDS_NOBODY,
            description=plain("\n".join(trouble.message for trouble in found) or "Nothing needs a person."),
        )
        values = (status.unknown_submits, round(status.queue_age_seconds / 3600, 2), status.review_backlog)
        for name, value in zip(_DESCRIPTIONS, values, strict=True):
            yield dg.AssetCheckResult(
                passed=value <= getattr(config, name),
                asset_key=asset,
                check_name=name,
                severity=dg.AssetCheckSeverity.WARN,
                metadata=plain({name: value, "limit": getattr(config, name)}),
            )

    return health


def show_can_buy(instance: dg.DagsterInstance, names: Names, waits: list[Wait]) -> bool:
    """As soon as it changes, for which the hourly run is too slow. Returns whether a fault has just ended."""
    result = _can_buy(names, waits)
    shown = _show_if_changed(instance, result)
    return bool(shown and shown.severity == dg.AssetCheckSeverity.ERROR and result.severity != shown.severity)


def show_parked(instance: dg.DagsterInstance, pipeline: Pipeline, names: Names) -> None:
    """At the end of each run, since the sensor requests one whenever a job is parked or freed."""
    with pipeline.database.read() as tx:
        result = nothing_parked(tx, pipeline.store, names)
    _show_if_changed(instance, result)


def _show_if_changed(instance: dg.DagsterInstance, result: dg.AssetCheckResult) -> dg.AssetCheckEvaluation | None:
    """Returns what was shown before."""
    assert result.asset_key and result.check_name
    latest = instance.get_latest_asset_check_evaluation_record(dg.AssetCheckKey(result.asset_key, result.check_name))
    shown = latest.evaluation if latest and isinstance(latest.evaluation, dg.AssetCheckEvaluation) else None
    if not shown or (shown.description, shown.metadata) != (result.description, result.metadata):
        report_check(instance, result)
    return shown


def _can_buy(names: Names, waits: list[Wait]) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        passed=not waits,
        asset_key=names.asset("video_jobs"),
        check_name=_CAN_BUY,
        severity=dg.AssetCheckSeverity.ERROR if any(wait.is_fault for wait in waits) else dg.AssetCheckSeverity.WARN,
        description=plain(cause_and_cure(waits) or "Nothing stops the buying."),
    )
