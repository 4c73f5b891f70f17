"""The import's three assets, and what starts it."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import dagster as dg
from pydantic import Field

from video_pipeline.defs import runs
from video_pipeline.defs.caller import Caller
from video_pipeline.defs.import_events import import_results
from video_pipeline.defs.metadata import column_schema
from video_pipeline.defs.names import Names
from video_pipeline.defs.next_steps import cause_and_cure, finding_in_ui_terms
from video_pipeline.defs.outlines import Outline
from video_pipeline.defs.partitions import follow_jobs
from video_pipeline.defs.plain import plain
from video_pipeline.defs.resources import PipelineResource
from video_pipeline.defs.upstream import load_upstream
from video_pipeline.delivery.withdrawing import withdrawing
from video_pipeline.findings import Action
from video_pipeline.imports.importing import Preparation, Trial, import_catalog
from video_pipeline.imports.report import ImportReport
from video_pipeline.imports.source import Location, locate, locate_file, source_version
from video_pipeline.plan.loading import load_plan
from video_pipeline.plan.model import Plan, UpstreamAsset
from video_pipeline.queue.catalogs import import_in
from video_pipeline.queue.states import ImportStatus, Role
from video_pipeline.reports.waits import Waits

_RETRY_SECONDS = 300


class ImportConfig(dg.Config):
    source: str | None = Field(
        default=None,
        description="Another file, relative to the plan. Dagster stores and shows this: leave signed URLs in the plan.",
    )
    limit: int | None = Field(default=None, description="Makes this a trial of so many products, 1 or more.")
    skus: list[str] = Field(default=[], description="Makes this a trial of these products.")
    keep_existing: bool = Field(default=False, description="Apply a changed prompt or model only to new products.")
    prepare: bool = Field(default=False, description="Make a coming catalog's videos, and publish none.")
    as_of: str | None = Field(default=None, description="Prepare with the prices of a time such as 2027-11-26T00:00.")

    def preparation(self) -> Preparation | None:
        return Preparation(self.as_of) if self.prepare or self.as_of else None

    def source_for(self, plan: Plan, context: dg.AssetExecutionContext) -> Location | None:
        if self.source:
            return locate_file(plan, self.source)
        return partial(load_upstream, context, plan.source.asset) if isinstance(plan.source, UpstreamAsset) else None

    def trial(self) -> Trial | None:
        return Trial(self.limit, self.skus) if self.limit is not None or self.skus else None


def import_assets(names: Names, outline: Outline, caller: Caller | None) -> dg.AssetsDefinition:
    plan_file = Path(outline.file)
    raw, snapshots, jobs = map(names.asset, ("raw_import", "product_snapshot", "video_jobs"))
    specs = [
        dg.AssetSpec(
            raw,
            deps=[dg.AssetKey.from_user_string(outline.upstream)] if outline.upstream else [],
            description="The catalog file, stored unchanged under its hash, with the plan and the validation report.",
            kinds={"csv"},
            metadata=plain({"plan": dg.MetadataValue.path(plan_file)}),
        ),
        dg.AssetSpec(
            snapshots,
            deps=[raw],
            description="Each product, normalized and validated, by content hash.",
            kinds={"pandas"},
            metadata=column_schema(
                id="The shop's own id",
                name="Plain text",
                description="Plain text",
                price="What the shopper pays now",
                currency="Never converted",
                image_sha256="The stored picture",
                item_ids="The ids under which feeds list it",
            ),
        ),
        dg.AssetSpec(
            jobs,
            deps=[snapshots],
            description="One job, and one partition of `video`, for each product, template, variant, locale and ratio.",
            kinds={"sql"},
            metadata=column_schema(
                key="The partition key",
                product_id="The product",
                template="From the plan",
                variant="From the plan",
                locale="From the plan",
                aspect_ratio="From the plan",
                clip_id="Shared by all jobs with the same request",
                state="Where the job stands",
            ),
        ),
    ]

    @dg.multi_asset(
        name=names.of("import_catalog"),
        specs=specs,
        group_name=names.group,
        check_specs=[
            dg.AssetCheckSpec("no_invalid_rows", asset=snapshots, description="Every row can get its videos.")
        ],
    )
    def imported(
        context: dg.AssetExecutionContext, config: ImportConfig, video_pipeline: PipelineResource
    ) -> Iterator[Any]:
        with (
            video_pipeline.open() as pipeline,
            runs.heartbeat(context.instance, context.run.run_id, pipeline.settings.lease_seconds),
            withdrawing(pipeline),
        ):
            # Read now, so that an edit to the plan needs no reload of the code location.
            plan = load_plan(plan_file)
            if plan.catalog != names.catalog:
                raise plan.origin.error(("catalog",), "the name has changed; reload the code location")
            source, trial = (
                (caller.source, caller.trial) if caller else (config.source_for(plan, context), config.trial())
            )
            report = import_catalog(
                pipeline,
                plan,
                runs.actor_of(context.run),
                source,
                trial=trial,
                preparation=config.preparation(),
                keep_existing=config.keep_existing,
            )
            if caller:
                caller.report = report
            follow_jobs(context.instance, pipeline, names)
            (of_file, of_products, of_jobs), row_check = import_results(names, report, pipeline.store)
            with pipeline.database.read() as tx:
                waits = Waits(tx, names.catalog).of()
        yield of_file
        if report.status in (ImportStatus.HELD, ImportStatus.REJECTED):
            reason = _why_not_in_force(report)
            raise runs.failure_on_purpose(context.instance, context.run.run_id, reason, dict(of_file.metadata or {}))
        for finding in report.findings:
            if finding.action == Action.HOLD_CLIPS:
                context.log.warning(plain(finding_in_ui_terms(finding.reason)))
        if waits:
            context.log.warning(plain(f"No clips are bought for now. {cause_and_cure(waits)}"))
        yield from (of_products, row_check, of_jobs)

    return imported


def _why_not_in_force(report: ImportReport) -> str:
    grave = next(each for each in report.findings if each.action in (Action.STOP_IMPORT, Action.HOLD_IMPORT))
    reason = finding_in_ui_terms(grave.reason)
    said = f"Import {report.import_id} is {report.status}; the one before stays in force: {reason}"
    return said if report.status == ImportStatus.HELD else f"{said}\nCorrect the file, and import again."


def nightly_schedule(names: Names, outline: Outline) -> dg.ScheduleDefinition:
    return dg.ScheduleDefinition(
        name=names.of("nightly_import"),
        job_name=names.of("import"),
        cron_schedule=outline.schedule,
        execution_timezone=outline.timezone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )


def import_sensors(names: Names, outline: Outline) -> list[dg.SensorDefinition]:
    @dg.sensor(
        name=names.of("source_changed"),
        job_name=names.of("import"),
        description="Imports when the catalog file has changed. Off until you start it, as an import can buy clips.",
        minimum_interval_seconds=30,
    )
    def source_changed(context: dg.SensorEvaluationContext, video_pipeline: PipelineResource) -> Any:
        with video_pipeline.open() as pipeline:
            version = source_version(pipeline, locate(load_plan(Path(outline.file))))
        if version is None:
            return dg.SkipReason(
                "The source is no file or cannot be reached, or its server gives no ETag or Last-Modified."
            )
        if context.cursor == f"imported {version}":
            broken_for = runs.seconds_since_breakdowns(context.instance, [names.of("import")], in_a_row=1)
            return dg.RunRequest() if (broken_for or 0) > _RETRY_SECONDS else dg.SkipReason("The source is unchanged.")
        if context.cursor != f"seen {version}":
            # Half an export would look like a shrunken catalog.
            return dg.SensorResult(
                cursor=f"seen {version}", skip_reason="Waiting for the changed source to hold still."
            )
        return dg.SensorResult([dg.RunRequest()], cursor=f"imported {version}")

    @dg.sensor(
        name=names.of("sale_dates"),
        job_name=names.of("import"),
        description="Imports again when a dated sale starts or ends, since the prices in force have then changed.",
        minimum_interval_seconds=60,
        default_status=dg.DefaultSensorStatus.RUNNING if outline.schedule else dg.DefaultSensorStatus.STOPPED,
    )
    def sale_dates(video_pipeline: PipelineResource) -> Any:
        with video_pipeline.open() as pipeline, pipeline.database.read() as tx:
            current = import_in(tx, names.catalog, Role.IN_FORCE)
            if current and current.prices_until and current.prices_until <= tx.now:
                return dg.RunRequest(run_key=f"prices of import {current.id}, {tx.now:%Y-%m-%d %H}h")
        return dg.SkipReason("The imported prices still hold.")

    return [source_changed, sale_dates]
