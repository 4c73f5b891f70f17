"""The cap over all catalogs. It is kept in the ledger, so every worker obeys it from its next turn."""

from decimal import Decimal

from video_pipeline.db import tables
from video_pipeline.db.database import Transaction
from video_pipeline.errors import PipelineError
from video_pipeline.money import dollars
from video_pipeline.pipeline import Pipeline
from video_pipeline.queue.history import Event
from video_pipeline.queue.turn import Queue, turn
from video_pipeline.spending.budget import Allowance

_MOST_DOLLARS = 10**9


def change_monthly_cap(pipeline: Pipeline, actor: str, usd: float | None, *, no_cap: bool) -> str:
    """With neither, it changes nothing. Returns how the month stands."""
    if no_cap and usd is not None:
        raise PipelineError("either set a cap or remove it, not both; nothing was changed")
    if no_cap or usd is not None:
        with turn(pipeline.database, actor) as queue:
            set_monthly_cap(queue, None if no_cap else Decimal(str(usd)))
    with pipeline.database.read() as tx:
        return _describe_month(tx)


def set_monthly_cap(queue: Queue, usd: Decimal | None) -> None:
    if usd is not None and not (usd.is_finite() and 0 <= usd <= _MOST_DOLLARS):
        raise PipelineError(f"a monthly cap must be between 0 and {_MOST_DOLLARS:,} dollars; nothing was changed")
    queue.tx.execute(tables.ledger.update().values(usd_per_month=usd))
    queue.events.append(
        Event(note=f"set the monthly cap over all catalogs to {'none' if usd is None else dollars(usd)}")
    )


def _describe_month(tx: Transaction) -> str:
    allowance = Allowance.read(tx)
    spent = f"All catalogs have spent {dollars(allowance.usd_this_month)} in {allowance.today:%B %Y}"
    if allowance.usd_per_month is None:
        return f"{spent}. There is no cap over all of them."
    return f"{spent}, of {dollars(allowance.usd_per_month)} a month."
