"""Ending a catalog."""

from video_pipeline.delivery.withdrawing import withdrawing
from video_pipeline.imports.importing import cancel_preparation, remove_all_products
from video_pipeline.pipeline import Pipeline


def retire(pipeline: Pipeline, actor: str, catalog: str) -> int:
    """Stop wanting the catalog's jobs, and count them. Its next import brings them back, with their clips."""
    with withdrawing(pipeline):
        return remove_all_products(pipeline, actor, catalog)


def retire_preparation(pipeline: Pipeline, actor: str, catalog: str) -> bool:
    """Stop making what `import --prepare` asked for. Returns whether there was anything."""
    return cancel_preparation(pipeline, actor, catalog)
