"""Ending what products keep, so that they get clips by the plan as it is now."""

from collections.abc import Sequence
from dataclasses import dataclass

from video_pipeline.delivery.withdrawing import withdrawing
from video_pipeline.errors import PipelineError
from video_pipeline.imports.again import draft_again
from video_pipeline.imports.importing import import_draft, storing_objects
from video_pipeline.imports.keeping import keeping_products
from video_pipeline.imports.report import ImportReport
from video_pipeline.pipeline import Pipeline
from video_pipeline.queue.catalogs import ImportRow, catalogs_in_force, held_import, import_in, require_catalog
from video_pipeline.queue.states import ImportStatus, Role
from video_pipeline.queue.takes import catalogs_awaiting_renewal
from video_pipeline.words import counted


@dataclass(frozen=True)
class Renewed:
    products: int
    reports: list[ImportReport]

    def __str__(self) -> str:
        if not self.reports:
            return "No product keeps an earlier clip."
        return (
            f"Renewed {counted(self.products, 'product')}. Their old videos stand in until the new ones are complete."
        )


def renew(pipeline: Pipeline, actor: str, product_ids: Sequence[str] | None, catalog: str | None = None) -> Renewed:
    """All that keep a clip, unless some are named. Their new clips are bought within the budget, and never held."""
    with pipeline.database.read() as tx:
        require_catalog(tx, catalog)
        records = (import_in(tx, name, Role.IN_FORCE) for name in ([catalog] if catalog else catalogs_in_force(tx)))
        keeping = [(record, set(keeping_products(tx, record))) for record in records if record]
    for unknown in set(product_ids or ()).difference(*(ids for _, ids in keeping)):
        raise PipelineError(f"`{unknown}` is not the id of a product that keeps an earlier clip; nothing was renewed")
    chosen = [(record, ids if product_ids is None else ids.intersection(product_ids)) for record, ids in keeping]
    reports = [_import_again(pipeline, actor, record, ids) for record, ids in chosen if ids]
    return Renewed(sum(len(ids) for _, ids in chosen), reports)


def renew_for_new_takes(pipeline: Pipeline, actor: str) -> None:
    """A kept clip's new take is made by today's plan. Any import sees to that, and this does so now."""
    with pipeline.database.read() as tx:
        names = [name for name in catalogs_awaiting_renewal(tx) if not held_import(tx, name)]
        records = [import_in(tx, name, Role.IN_FORCE) for name in names]
    for record in filter(None, records):
        _import_again(pipeline, actor, record, set())


def _import_again(pipeline: Pipeline, actor: str, in_force: ImportRow, renewing: set[str]) -> ImportReport:
    with withdrawing(pipeline), storing_objects(pipeline):
        draft = draft_again(pipeline, in_force)
        draft.renewing = renewing
        report = import_draft(pipeline, draft, actor)
    if report.status != ImportStatus.ACCEPTED:
        raise PipelineError(
            f"nothing of {in_force.catalog} was renewed, as import {report.import_id} was not accepted; "
            f"`video-pipeline show --import {report.import_id}` says why"
        )
    return report
