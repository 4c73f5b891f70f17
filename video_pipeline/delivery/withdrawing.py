"""The one way out of the feeds and shops. A rejection, a block, a new price, a sale's end and `retire` all take it."""

import logging
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from video_pipeline.background import repeating
from video_pipeline.delivery.export import export_catalog
from video_pipeline.delivery.freshness import was_exported, why_stale
from video_pipeline.delivery.shop_removals import remove_from_shops
from video_pipeline.errors import PipelineError, StorageError
from video_pipeline.pipeline import Pipeline
from video_pipeline.queue.catalogs import catalogs_in_force

log = logging.getLogger(__name__)
_WATCH_SECONDS = 5


class FeedsOutOfDate(PipelineError):
    """What was changed in the ledger stands, but the public files do not show it yet."""


@contextmanager
def withdrawing(pipeline: Pipeline) -> Iterator[None]:
    """Whatever may no longer be listed has left the public files after this block, even if the block fails."""
    try:
        yield
    finally:
        withdraw(pipeline)


def watching_for_withdrawals(pipeline: Pipeline) -> AbstractContextManager[None]:
    """For a process that runs on: a sale ends by itself, and a command may be killed before it has withdrawn."""
    last_said = None

    def look() -> float:
        nonlocal last_said
        try:
            withdraw(pipeline)
            last_said = None
        except PipelineError as error:
            if last_said != str(error):
                log.warning("%s", last_said := str(error))
        return _WATCH_SECONDS

    return repeating(look, at_once=False)


def withdraw(pipeline: Pipeline) -> None:
    """Export each published catalog whose files may list what they must not. One that fails holds up no other."""
    with pipeline.database.read() as tx:
        catalogs = catalogs_in_force(tx)
    failures = []
    for catalog in catalogs:
        try:
            if was_exported(pipeline.store, catalog) and why_stale(pipeline, catalog, only_urgent=True):
                _export_at_least_withdrawals(pipeline, catalog)
        except PipelineError as error:
            failures.append(f"the feeds of {catalog} could not be brought up to date: {error}")
    for catalog in catalogs:
        try:
            remove_from_shops(pipeline, catalog)
        except PipelineError as error:
            failures.append(f"videos of {catalog} are still on product pages: {str(error).rstrip('.')}")
    if failures:
        raise FeedsOutOfDate(f"{'; '.join(failures)}. Mend that, then run `video-pipeline export`.")


def _export_at_least_withdrawals(pipeline: Pipeline, catalog: str) -> None:
    try:
        export_catalog(pipeline, catalog, only_changes=True)
    except StorageError:
        # New videos that cannot be copied must not keep a wrong one listed.
        export_catalog(pipeline, catalog, copy=False)
        raise
