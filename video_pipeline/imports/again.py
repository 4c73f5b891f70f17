"""Reading an import's stored file once more, for `confirm` and `renew`."""

import json
from pathlib import Path

from video_pipeline.errors import PipelineError
from video_pipeline.imports.compiling import compile_plan
from video_pipeline.imports.draft import Draft, draft_of
from video_pipeline.imports.source import Source
from video_pipeline.masking import MASK
from video_pipeline.pipeline import Pipeline
from video_pipeline.plan.loading import from_stored_form, load_plan, stored_form
from video_pipeline.plan.model import Plan
from video_pipeline.queue.catalogs import ImportRow, plan_of
from video_pipeline.queue.states import ImportStatus
from video_pipeline.storage.keys import held_plan_key, source_key


def draft_again(pipeline: Pipeline, record: ImportRow) -> Draft:
    """As of the time that it was read, so that any later reading still wins."""
    source = Source(record.source, pipeline.store.read(source_key(record.source_sha256)))
    return draft_of(pipeline, compile_plan(_plan_as_written(pipeline, record)), source, record.read_at, keep=True)


def _plan_as_written(pipeline: Pipeline, record: ImportRow) -> Plan:
    """The ledger's copy has its secrets masked, which would change the requests."""
    if record.status == ImportStatus.HELD and pipeline.store.exists(key := held_plan_key(record.id)):
        return from_stored_form(record.plan | json.loads(pipeline.store.read(key)), record.plan_file)
    if MASK not in json.dumps(record.plan | {"source": ""}, ensure_ascii=False):
        return plan_of(record)
    plan = load_plan(Path(record.plan_file))
    if stored_form(plan) != record.plan:
        raise PipelineError(f"{record.plan_file} has been edited since import {record.id}; import it first")
    return plan
