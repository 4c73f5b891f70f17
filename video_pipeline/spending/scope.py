"""Which clips a worker buys and waits for. Whatever its scope, it helps to collect any clip that is paid for."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Select, bindparam, select, true

from video_pipeline.db.bulk import among, unindexed
from video_pipeline.db.tables import NO_END, clip, demand, video_job
from video_pipeline.queue.lanes import Lane
from video_pipeline.queue.states import Role, State

_IN_LANE = select(clip.c.id, clip.c.estimate_usd, clip.c.state_since).where(
    clip.c.id == demand.c.clip_id,
    demand.c.state == State.READY,
    demand.c.provider == bindparam("provider"),
    demand.c.wanted_from > bindparam("after"),
    demand.c.wanted_from <= bindparam("import_id"),
    demand.c.wanted_until > bindparam("lasting_past"),
)
_UNSENT = _IN_LANE.where(demand.c.catalog == bindparam("catalog"))
_UNSENT_AMONG = _IN_LANE.where(unindexed(demand.c.catalog) == bindparam("catalog"), among(demand.c.clip_id, "ids"))


def _next_ready(unsent: Select[Any]) -> Select[Any]:
    best_first = unsent.order_by(*demand.c["wanted_until", "rank", "wanted_from", "clip_id"])
    return best_first.where(unindexed(clip.c.state) == State.READY).limit(bindparam("most"))


_NEXT = _next_ready(_UNSENT)
_NEXT_AMONG = _next_ready(_UNSENT_AMONG)

Query = tuple[Select[Any], dict[str, Any]]
"""A statement and its parameters."""


@dataclass(frozen=True)
class Scope:
    """Everything, unless it names a catalog or certain clips."""

    catalog: str | None = None
    clip_ids: frozenset[int] | None = None

    def takes_in(self, lane: Lane) -> bool:
        return self.catalog in (None, lane.catalog)

    def next_clips(self, lane: Lane, most: int, only: ColumnElement[bool] | None = None) -> Query:
        """Finds the id, the estimate and the age of the lane's next ready clips. One may come twice."""
        clips = _NEXT if self.clip_ids is None else _NEXT_AMONG
        return clips if only is None else clips.where(only), _of(lane) | {"most": most, "ids": self.clip_ids}

    def contains(self, clip_id: ColumnElement[int]) -> ColumnElement[bool]:
        """A catalog's scope takes in clips that were sent before an import replaced them."""
        if self.clip_ids is not None:
            return among(clip_id, self.clip_ids)
        jobs = video_job.alias()
        of_catalog = select(jobs.c.id).where(jobs.c.clip_id == clip_id, unindexed(jobs.c.catalog) == self.catalog)
        return of_catalog.exists() if self.catalog else true()


def still_demanded(lane: Lane, clip_ids: list[int]) -> Query:
    return _UNSENT_AMONG, _of(lane) | {"ids": clip_ids}


def _of(lane: Lane) -> dict[str, Any]:
    return {
        "catalog": lane.catalog,
        "provider": lane.provider,
        "import_id": lane.import_id,
        # A preparation outlasts later imports, and must not buy what those have ended.
        "lasting_past": NO_END - 1 if lane.role == Role.PREPARED else lane.import_id,
        "after": lane.after_import_id,
    }
