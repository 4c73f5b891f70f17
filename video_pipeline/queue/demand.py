"""Keeps the `demand` table equal to what the jobs say, so that a catalog's next clips are one index look-up."""

from collections.abc import Collection

from sqlalchemy import case, func, select

from video_pipeline.db.bulk import among, unindexed
from video_pipeline.db.database import Transaction
from video_pipeline.db.tables import clip, demand, video_job
from video_pipeline.queue.states import AWAITING_PERSON, UNSENT, State

STATES = dict.fromkeys(UNSENT, State.READY) | {state: state for state in AWAITING_PERSON}
"""The state that a demand has for each state of its clip. A clip that is under way or complete has none."""

_job = video_job.c
_COLUMNS = ("clip_id", "catalog", "wanted_from", "wanted_until")
_OF_JOBS = (
    select(*_job[*_COLUMNS], case(STATES, value=clip.c.state), clip.c.provider, func.count(), func.min(_job.rank))
    .where(among(clip.c.id, "ids"), unindexed(clip.c.state).in_(STATES))
    .where(_job.clip_id == clip.c.id, _job.state == State.AWAITING_CLIP, ~_job.is_blocked)
    .group_by(*_job[*_COLUMNS], clip.c.state, clip.c.provider)
)
_ADD = demand.insert().from_select([*_COLUMNS, "state", "provider", "jobs", "rank"], _OF_JOBS)
_REMOVE = demand.delete().where(among(demand.c.clip_id, "ids"))


def refresh(tx: Transaction, clip_ids: Collection[int]) -> None:
    if clip_ids:
        remove(tx, clip_ids)
        tx.execute(_ADD, {"ids": clip_ids})


def remove(tx: Transaction, clip_ids: Collection[int]) -> None:
    if clip_ids:
        tx.execute(_REMOVE, {"ids": clip_ids})
