"""Deletes what nothing has needed for a while. Never a clip, and nothing from the bill or the lineage.

The ledger lets go of an object before it is deleted. So a kill leaves only an object that nothing names, and the next
run finds it.
"""

from dataclasses import dataclass
from datetime import timedelta

from video_pipeline.delivery.freshness import save_last_export, was_exported
from video_pipeline.delivery.withdrawing import withdrawing
from video_pipeline.errors import PipelineError
from video_pipeline.operations.pruning.inputs import prune_inputs
from video_pipeline.operations.pruning.videos import VideoPruner
from video_pipeline.pipeline import Pipeline
from video_pipeline.queue.catalogs import catalogs_in_force, has_imports
from video_pipeline.words import counted

_MOST_DAYS = 36_500


@dataclass(frozen=True)
class Pruned:
    videos: int = 0
    pictures: int = 0
    sources: int = 0
    is_dry_run: bool = False

    def __str__(self) -> str:
        what = f"{counted(self.videos, 'video')}, {counted(self.pictures, 'picture')}"
        return (
            f"{'Would delete' if self.is_dry_run else 'Deleted'} {what} and {counted(self.sources, 'imported file')}."
        )


def prune(pipeline: Pipeline, actor: str, keep_days: float, *, dry_run: bool = False) -> Pruned:
    """With `keep_days` of 0, replaced videos lose their days of grace too."""
    if not 0 <= keep_days <= _MOST_DAYS:
        raise PipelineError(f"the days to keep must be between 0 and {_MOST_DAYS:,}; nothing was deleted")
    with pipeline.database.read() as tx:
        if not has_imports(tx):
            return Pruned(is_dry_run=dry_run)
        catalogs, cutoff = catalogs_in_force(tx), tx.now - timedelta(days=keep_days)
    pruners = [VideoPruner(pipeline, actor, name, cutoff, honours_grace=keep_days > 0) for name in catalogs]
    if dry_run:
        return Pruned(sum(each.count() for each in pruners), *prune_inputs(pipeline, actor, cutoff, dry_run=True), True)
    with withdrawing(pipeline):
        videos = sum(each.run() for each in pruners)
        for catalog in catalogs:
            if not keep_days and was_exported(pipeline.store, catalog):
                # So that an export follows, and deletes the public copies whose grace has just ended.
                save_last_export(pipeline.store, catalog, None)
    return Pruned(videos, *prune_inputs(pipeline, actor, cutoff, dry_run=False))
