"""Judging, on request, the clips that were complete before the likeness check existed."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy import or_, select

from video_pipeline.batching import batched
from video_pipeline.db import tables
from video_pipeline.db.bulk import among
from video_pipeline.db.database import Transaction
from video_pipeline.delivery.listing import list_videos
from video_pipeline.errors import PipelineError
from video_pipeline.likeness.judgement import Judgement
from video_pipeline.likeness.weights import Weights
from video_pipeline.operations.acting import acting
from video_pipeline.pipeline import Pipeline
from video_pipeline.queue import clearing
from video_pipeline.queue.catalogs import catalogs_in_force, import_in, plan_of, require_catalog
from video_pipeline.queue.records import Clip
from video_pipeline.queue.states import Role, State
from video_pipeline.queue.turn import Queue
from video_pipeline.queue.video_jobs import JOBS_WITH_CLIPS
from video_pipeline.queue.wanted import wanted_by
from video_pipeline.words import counted
from video_pipeline.worker.step import CORES
from video_pipeline.worker.steps.judge import judge_stored

# A batch with a doubtful clip ends in an export. Larger ones leave such a clip listed for longer.
_CLIPS_PER_BATCH = 16 * CORES
_job, _clip = tables.video_job.c, tables.clip.c


@dataclass
class Judged:
    total: int
    passed: int = 0
    doubtful: int = 0
    failures: list[str] = field(default_factory=list)
    """Why a clip could not be judged. It stays as it was."""

    def __str__(self) -> str:
        judged = f"Judged {self.passed + self.doubtful:,} of {counted(self.total, 'clip')}"
        return f"{judged}: {self.passed:,} passed, {self.doubtful:,} withdrawn for review."


def judge_complete_clips(
    pipeline: Pipeline, actor: str, catalog: str | None = None, on_progress: Callable[[Judged], object] = str
) -> Judged:
    """Their videos stay listed unless they are found doubtful. It buys nothing, and may be stopped at any time."""
    with pipeline.database.read() as tx:
        require_catalog(tx, catalog)
        catalogs = [name for name in catalogs_in_force(tx) if catalog in (None, name)]
        clip_ids = sorted({clip_id for name in catalogs for clip_id in _unjudged_clips(tx, name)})
    judged, weights = Judged(len(clip_ids)), Weights(pipeline.settings.likeness_weights)
    for batch in batched(clip_ids, _CLIPS_PER_BATCH):
        _judge_batch(pipeline, actor, batch, weights.path(), judged)
        on_progress(judged)
    return judged


def _unjudged_clips(tx: Transaction, catalog: str) -> list[int]:
    """Of the templates that ask for the check: the clips of wanted jobs, and of the videos that stand in for them."""
    in_force = import_in(tx, catalog, Role.IN_FORCE)
    assert in_force
    plan = plan_of(in_force)
    unfinished = select(_job.id).where(wanted_by(tables.video_job, catalog, in_force.id), _job.state != State.COMPLETE)
    listed = list_videos(tx, in_force, plan, tx.scalars(unfinished))
    stand_ins = [video.key for video in (*listed.videos, *listed.page_cuts) if video.is_stand_in]
    is_in_use = or_(wanted_by(tables.video_job, catalog, in_force.id), among(_job.key, stand_ins))
    checked = [name for name, template in plan.templates.items() if template.likeness]
    clips = select(_clip.id).select_from(JOBS_WITH_CLIPS).where(_clip.state == State.COMPLETE, clearing.IS_UNJUDGED)
    return tx.scalars(clips.where(is_in_use, among(_job.template, checked)))


def _judge_batch(pipeline: Pipeline, actor: str, clip_ids: list[int], weights: Path, judged: Judged) -> None:
    def judge(clip: Clip) -> Judgement | None:
        try:
            return judge_stored(pipeline.store, clip, weights)
        except PipelineError as error:
            judged.failures.append(f"{pipeline.store.uri(clip.object_key or '')}: {error}")
            return None

    with pipeline.database.read() as tx:
        clips = Queue(tx, actor).load(Clip, clip_ids)
    with ThreadPoolExecutor(CORES) as pool:
        judgements = list(pool.map(judge, clips))
    with acting(pipeline, actor) as queue:
        for before, judgement in zip(clips, judgements, strict=True):
            clip = queue.get(Clip, before.id)
            # A person may have decided on it meanwhile, or a repair may have replaced it.
            if judgement and (clip.state, clip.sha256, clip.reviewed_by) == (State.COMPLETE, before.sha256, None):
                clearing.judged(queue, clip, judgement)
                judged.doubtful += bool(judgement.doubt)
                judged.passed += not judgement.doubt
