"""Where a lane's clips go now: to its own account or, while that is out, to their template's fallback."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from typing import Any

from sqlalchemy import ColumnElement, and_, or_, select

from video_pipeline.db import tables
from video_pipeline.db.bulk import put, unindexed
from video_pipeline.db.database import Transaction
from video_pipeline.db.tables import gone_model
from video_pipeline.plan.model import Fallback
from video_pipeline.providers.contract import ErrorClass, Refused
from video_pipeline.providers.registry import provider_class
from video_pipeline.queue.history import Event
from video_pipeline.queue.lanes import Lane, Lanes
from video_pipeline.queue.records import Clip
from video_pipeline.queue.states import Outcome, State
from video_pipeline.queue.turn import Queue
from video_pipeline.queue.wanted import IS_WANTED
from video_pipeline.spending.pauses import Pauses

# A refused submit is free, so a model that was only missing for a while is found again.
_GONE_FOR = timedelta(days=1)
_NO_SUCH_MODEL = re.compile(
    r"not found|not exist|retired|deprecated|discontinued|no longer|unknown model", re.IGNORECASE
)
_clip = tables.clip.c


@dataclass(frozen=True, eq=False)
class Route:
    lane: Lane
    to: Lane
    """The lane of the account that serves the clips."""
    only: ColumnElement[bool] | None = None
    """Which of the lane's clips take this route. None for all."""
    fallback: Fallback | None = None

    def price(self, estimate_usd: Decimal | None) -> Decimal | None:
        return self.fallback.usd_per_clip if self.fallback else estimate_usd

    def fallback_request(self, clip: Clip) -> dict[str, Any] | None:
        if not self.fallback:
            return None
        return clip.request | self.fallback.model_dump(include={"provider", "model", "parameters", "fields"})

    def goes_as(self, other: "Route") -> bool:
        """Whether what was prepared for the one may be sent by the other."""
        own, others = ((each.lane.catalog, each.to.provider, each.to.options, each.fallback) for each in (self, other))
        return own == others and self.lane.provider == other.lane.provider


def open_routes(tx: Transaction, lanes: Lanes, pauses: Pauses) -> list[Route]:
    """An account that is down keeps its route, so that it is probed. A person's pause closes every route past it."""
    routes = (route for lane in lanes.workable for route in _routes_of(tx, lanes, pauses, lane))
    return [route for route in routes if not (pauses.by_person(route.lane) or pauses.by_person(route.to))]


def has_lost_its_model(queue: Queue, lanes: Lanes, pauses: Pauses, route: Route, clip: Clip, refused: Refused) -> bool:
    """Whether the refusal means that the model is gone, and another can serve the clip.

    A model that has never served this ledger is more likely misspelt, and a person should see that.
    """
    model = (route.fallback_request(clip) or clip.request)["model"]
    if not (clip.state == State.SUBMITTING and _says_no_such_model(refused, model)) or not _has_served(
        queue.tx, route.to.provider, model
    ):
        return False
    if (route.to.account, model) not in _gone_models(queue.tx):
        put(queue.tx, gone_model, [{"account": route.to.account, "model": model, "seen_at": queue.now}])
        queue.events.append(Event(note=f"{route.to.account} no longer has the model {model}: {refused.detail}"))
    others = (
        each for each in _routes_of(queue.tx, lanes, pauses, route.lane) if each.fallback not in (None, route.fallback)
    )
    return any(
        queue.tx.scalar(select(_clip.id).where(_clip.id == clip.id, each.only))
        for each in others
        if each.only is not None
    )


def _routes_of(tx: Transaction, lanes: Lanes, pauses: Pauses, lane: Lane) -> list[Route]:
    names = [name for name in lane.fallbacks if lane.plan.templates[name].provider == lane.provider]
    gone = _gone_models(tx) if names else set()
    of_gone_models = [_is_of(lane, name) for name in names if (lane.account, _model_of(lane, name)) in gone]
    direct = Route(lane, lane, ~or_(*of_gone_models) if of_gone_models else None)
    fallbacks = (route for name in names for route in _fallbacks_of(lanes, pauses, gone, lane, name))
    return [direct, *(route for route in fallbacks if not lanes.adapter_problem(route.to.provider))]


def _fallbacks_of(lanes: Lanes, pauses: Pauses, gone: set[tuple[str, str]], lane: Lane, name: str) -> Iterator[Route]:
    """One template's, as far as the first that is not out. The last is tried even if its model seems gone."""
    before, model = lane, _model_of(lane, name)
    for fallback in lane.fallbacks[name]:
        is_down = pauses.is_down_for(before.account, fallback.after_minutes) and not pauses.by_person(before)
        if not (is_down or (before.account, model) in gone):
            return
        before, model = lanes.beside(lane, fallback.provider), fallback.model
        if (before.account, model) not in gone or fallback is lane.fallbacks[name][-1]:
            yield Route(lane, before, _is_of(lane, name), fallback)


def _is_of(lane: Lane, name: str) -> ColumnElement[bool]:
    """A clip as this template asks for it. A preparation's may be of another model or length under the same name."""
    job, request = tables.video_job.c, _clip.request
    jobs = select(job.id).where(
        job.clip_id == _clip.id, unindexed(job.catalog) == lane.catalog, job.template == name, IS_WANTED
    )
    seconds = lane.plan.templates[name].seconds
    return and_(
        jobs.exists(),
        request["model"].as_string() == _model_of(lane, name),
        request["seconds"].as_integer() == seconds,
    )


def _model_of(lane: Lane, name: str) -> str:
    return lane.plan.templates[name].model or provider_class(lane.provider).default_model or ""


def _gone_models(tx: Transaction) -> set[tuple[str, str]]:
    recent = select(*gone_model.c["account", "model"]).where(gone_model.c.seen_at > tx.now - _GONE_FOR)
    return set(map(tuple, tx.execute(recent)))


def _says_no_such_model(refused: Refused, model: str) -> bool:
    """Words alone count only beside the model's name, since a refused picture may be "not found" too."""
    is_missing = refused.http_status in (404, 410) or (
        model in refused.detail and _NO_SUCH_MODEL.search(refused.detail)
    )
    return refused.error_class == ErrorClass.INVALID_REQUEST and bool(is_missing)


def _has_served(tx: Transaction, provider: str, model: str) -> bool:
    served = select(tables.attempt).filter_by(provider=provider, model=model, outcome=Outcome.SUCCEEDED)
    return bool(tx.scalar(select(served.exists())))
