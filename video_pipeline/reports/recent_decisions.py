"""What was last decided on the pages."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import select

from video_pipeline.db.database import Transaction
from video_pipeline.db.tables import recent_decision

_SHOWN = 30


class RecentDecision(NamedTuple):
    id: str
    at: datetime
    actor: str
    job_key: str
    text: str
    is_undone: bool


def recent_decisions(tx: Transaction) -> list[RecentDecision]:
    """The latest first."""
    latest = select(*recent_decision.c[*RecentDecision._fields]).order_by(recent_decision.c.number.desc())
    return [RecentDecision(*row) for row in tx.execute(latest.limit(_SHOWN))]
