"""Operator actions as launchable jobs with typed config."""

import logging
from collections.abc import Callable
from typing import Any, Literal, TypeVar

import dagster as dg
from pydantic import Field

from video_pipeline.defs import runs
from video_pipeline.defs.import_events import show_current_import
from video_pipeline.defs.names import Names
from video_pipeline.defs.plain import plain
from video_pipeline.defs.resources import RESOURCE_KEY
from video_pipeline.errors import PipelineError
from video_pipeline.operations import (
    blocking,
    budgeting,
    confirming,
    pausing,
    pruning,
    renewing,
    resolving,
    retrying,
    reviewing,
)
from video_pipeline.operations.acting import acting
from video_pipeline.operations.job_filter import JobFilter
from video_pipeline.pipeline import Pipeline
from video_pipeline.words import counted


class ByPerson(dg.Config):
    by: str | None = Field(default=None, description="Your name, for the history.")


class OfCatalog(ByPerson):
    catalog: str | None = Field(default=None, description="Every catalog if left out.")


class ConfirmConfig(OfCatalog):
    keep_existing: bool = Field(default=False, description="Products keep their clips; only new ones get the change.")


class RenewConfig(OfCatalog):
    ids: list[str] = Field(default=[], description="Product ids.")
    all: bool = Field(default=False, description="Every product that keeps a clip.")


class BudgetConfig(ByPerson):
    usd_per_month: float | None = Field(default=None, description="The cap over all catalogs.")
    no_cap: bool = Field(default=False, description="Remove that cap.")


class PruneConfig(ByPerson):
    keep_days: float = Field(description="What was wanted within so many days stays.")
    dry_run: bool = False


class OfProvider(OfCatalog):
    provider: str | None = Field(default=None, description="Every provider if left out.")


class PauseConfig(OfProvider):
    reason: str = "paused from Dagster"


class OfJobs(OfCatalog):
    keys: list[str] = Field(default=[], description="Job keys, which are the partition keys.")
    skus: list[str] = Field(default=[], description="Product ids.")
    error_class: str | None = None

    def jobs(self) -> JobFilter:
        if not (self.keys or self.skus or self.catalog or self.error_class):
            raise PipelineError("Name the jobs by `keys`, `skus`, `catalog` or `error_class`.")
        return JobFilter(self.keys, self.skus, self.catalog, self.error_class)


class ResolveConfig(OfJobs):
    resolution: Literal["adopt", "not_sent", "resend"]
    remote_id: str | None = Field(default=None, description="The provider's id of the job to adopt.")


class RejectConfig(OfJobs):
    reason: str
    new_take: bool = Field(default=False, description="Buy the clip again.")


class OfProducts(OfCatalog):
    ids: list[str] = Field(description="The ids of products, or of their items.")


class BlockConfig(OfProducts):
    reason: str


Config = TypeVar("Config", bound=ByPerson)


def _as_job(action: Callable[[Pipeline, str, Config], object]) -> dg.JobDefinition:
    name = f"{action.__name__}_video_jobs"

    def act(context: dg.OpExecutionContext, config: Any) -> None:
        actor = ", ".join(filter(None, (config.by, runs.actor_of(context.run))))
        with getattr(context.resources, RESOURCE_KEY).open() as pipeline:
            outcome = action(pipeline, actor, config)
            is_incomplete = isinstance(outcome, pausing.Resumed) and outcome.still_paused
            context.log.log(logging.WARNING if is_incomplete else logging.INFO, plain(str(outcome)))
            if isinstance(outcome, confirming.Confirmed) and outcome.report:
                show_current_import(context.instance, pipeline, Names(outcome.report.catalog))

    # Dagster reads the config's type from this annotation.
    act.__annotations__["config"] = action.__annotations__["config"]
    op = dg.op(name=f"{name}_op", required_resource_keys={RESOURCE_KEY})(act)

    @dg.job(name=name, description=action.__doc__, executor_def=dg.in_process_executor)
    def job() -> None:
        op.alias(action.__name__)()

    return job


def retry(pipeline: Pipeline, actor: str, config: OfJobs) -> object:
    """Gives parked jobs one more try. A clip that was made is collected again; one that failed is bought again."""
    with acting(pipeline, actor) as queue:
        return retrying.retry(queue, config.jobs())


def resolve(pipeline: Pipeline, actor: str, config: ResolveConfig) -> object:
    """Settles an unknown submit: adopt a remote id, state that it was not sent, or send again and accept the cost."""
    with acting(pipeline, actor) as queue:
        resolution = resolving.Resolution(config.resolution)
        clips = resolving.resolve(queue, config.jobs(), resolution, config.remote_id)
    return f"Resolved {counted(clips, 'clip')}."


def confirm(pipeline: Pipeline, actor: str, config: ConfirmConfig) -> object:
    """Releases one hold: a held import, or clips that would be bought again. It logs what that buys."""
    return confirming.confirm(pipeline, actor, config.catalog, keep_existing=config.keep_existing)


def renew(pipeline: Pipeline, actor: str, config: RenewConfig) -> object:
    """Buys clips by today's plan for products that `keep_existing` left with earlier ones."""
    if bool(config.ids) == config.all:
        raise PipelineError("Name the products under `ids`, or set `all`.")
    return renewing.renew(pipeline, actor, config.ids or None, config.catalog)


def budget(pipeline: Pipeline, actor: str, config: BudgetConfig) -> object:
    """Sets the monthly cap over all catalogs. With no config, it logs the cap and the month's spend."""
    return budgeting.change_monthly_cap(pipeline, actor, config.usd_per_month, no_cap=config.no_cap)


def prune(pipeline: Pipeline, actor: str, config: PruneConfig) -> object:
    """Deletes videos, pictures and imported files that nothing has wanted for so many days. Never a clip."""
    return pruning.prune(pipeline, actor, config.keep_days, dry_run=config.dry_run)


def pause(pipeline: Pipeline, actor: str, config: PauseConfig) -> object:
    """Stops submits. Polls and downloads go on."""
    with acting(pipeline, actor) as queue:
        pausing.pause(queue, config.catalog, config.provider, config.reason)
    return "Paused."


def resume(pipeline: Pipeline, actor: str, config: OfProvider) -> object:
    """Ends pauses, and frees the jobs of terminated runs."""
    with acting(pipeline, actor) as queue:
        return pausing.resume(queue, config.catalog, config.provider)


def approve(pipeline: Pipeline, actor: str, config: OfJobs) -> object:
    """Approves clips and copy under review."""
    with acting(pipeline, actor) as queue:
        return f"Approved {reviewing.approve(queue, config.jobs())}."


def reject(pipeline: Pipeline, actor: str, config: RejectConfig) -> object:
    """Rejects clips and copy, with a reason. To keep a product out whatever changes, use block_video_jobs."""
    with acting(pipeline, actor) as queue:
        rejected = reviewing.reject(queue, config.jobs(), config.reason, new_take=config.new_take)
    renewing.renew_for_new_takes(pipeline, actor)
    return f"Rejected {rejected}."


def block(pipeline: Pipeline, actor: str, config: BlockConfig) -> object:
    """Takes products out of every feed at once, and buys nothing for them, whatever later imports say."""
    with acting(pipeline, actor) as queue:
        return blocking.block(queue, config.ids, config.reason, config.catalog)


def unblock(pipeline: Pipeline, actor: str, config: OfProducts) -> object:
    """Ends the blocks on these products."""
    with acting(pipeline, actor) as queue:
        return blocking.unblock(queue, config.ids, config.catalog)


def operator_jobs() -> list[dg.JobDefinition]:
    actions: list[Any] = [retry, resolve, confirm, pause, resume, approve, reject, block, unblock, renew, budget, prune]
    return [_as_job(action) for action in actions]
