"""Where a lane's clips go now: to its own account or, while that is out, to their template's fallback."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from typing import Any

from sqlalchemy import select

from video_pipeline.db import tables
from video_pipeline.db.bulk import put
from video_pipeline.db.database import Transaction
from video_pipeline.db.tables import gone_model
from video_pipeline.plan.model import Fallback
from video_pipeline.providers.contract import ErrorClass, Refused
from video_pipeline.providers.registry import provider_class
from video_pipeline.queue.history import Event
from video_pipeline.queue.lanes import Lane, Lanes
from video_pipeline.queue.records import Clip
from video_pipeline.queue.states import Outcome
from video_pipeline.queue.turn import Queue
from video_pipeline.spending.pauses import Pauses

# A refused submit is free, so a model that was only missing for a while is found again.
_GONE_FOR = timedelta(days=1)
_NO_SUCH_MODEL = re.compile(
    r"\bmodel\b.{0,120}\b(not found|not exist|retired|deprecated|discontinued|no longer)|\b(unknown|invalid) model\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Route:
    lane: Lane
    to: Lane
    """The lane of the account that serves the clips."""
    templates: frozenset[str] | None = None
    """Those whose clips take this route. None for all."""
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
    if not _says_no_such_model(refused) or not _has_served(queue.tx, route.to.provider, model):
        return False
    if (route.to.account, model) not in _gone_models(queue.tx):
        put(queue.tx, gone_model, [{"account": route.to.account, "model": model, "seen_at": queue.now}])
        queue.events.append(Event(note=f"{route.to.account} no longer has the model {model}: {refused.detail}"))
    templates = queue.tx.scalars(select(tables.video_job.c.template).filter_by(clip_id=clip.id))
    others = (each for each in _routes_of(queue.tx, lanes, pauses, route.lane) if each.fallback != route.fallback)
    return any(each.fallback and each.templates and not each.templates.isdisjoint(templates) for each in others)


def _routes_of(tx: Transaction, lanes: Lanes, pauses: Pauses, lane: Lane) -> list[Route]:
    own = {name: template for name, template in lane.plan.templates.items() if template.provider == lane.provider}
    if not any(template.fallback for template in own.values()):
        return [Route(lane, lane)]
    gone = _gone_models(tx)
    routes = [route for name in own for route in _chain(lanes, pauses, gone, lane, name)]
    direct = frozenset(name for route in routes if not route.fallback for name in route.templates or ())
    first = [Route(lane, lane, None if direct == own.keys() else direct)] if direct else []
    return first + [route for route in routes if route.fallback and not lanes.adapter_problem(route.to.provider)]


def _chain(lanes: Lanes, pauses: Pauses, gone: set[tuple[str, str]], lane: Lane, name: str) -> Iterator[Route]:
    """One template's routes, as far as the first that is not out."""
    template = lane.plan.templates[name]
    route, model = Route(lane, lane, frozenset([name])), template.model or provider_class(lane.provider).default_model
    for fallback in lane.fallbacks.get(name, ()):
        if (route.to.account, model) not in gone:
            yield route
            if pauses.by_person(route.to) or not pauses.is_down_for(route.to.account, fallback.after_minutes):
                return
        route, model = (
            Route(lane, lanes.beside(lane, fallback.provider), route.templates, fallback),
            fallback.model,
        )
    yield route


def _gone_models(tx: Transaction) -> set[tuple[str, str]]:
    recent = select(*gone_model.c["account", "model"]).where(gone_model.c.seen_at > tx.now - _GONE_FOR)
    return set(map(tuple, tx.execute(recent)))


def _says_no_such_model(refused: Refused) -> bool:
    is_missing = refused.http_status in (404, 410) or bool(_NO_SUCH_MODEL.search(refused.detail))
    return refused.error_class == ErrorClass.INVALID_REQUEST and is_missing


def _has_served(tx: Transaction, provider: str, model: str) -> bool:
    served = select(tables.attempt).filter_by(provider=provider, model=model, outcome=Outcome.SUCCEEDED)
    return bool(tx.scalar(select(served.exists())))
