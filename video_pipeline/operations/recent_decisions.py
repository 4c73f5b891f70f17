"""The latest decisions are kept in the ledger, so that any server can undo them, also after a restart."""

from dataclasses import dataclass
from secrets import token_hex

from pydantic import TypeAdapter
from sqlalchemy import select

from video_pipeline.db.tables import recent_decision
from video_pipeline.errors import PipelineError
from video_pipeline.operations.undoing import Undo
from video_pipeline.queue.turn import Queue

_KEPT = 1000
_UNDO: TypeAdapter[Undo] = TypeAdapter(Undo)
_decision = recent_decision.c


@dataclass(frozen=True)
class Result:
    """What a person is told about one item."""

    text: str
    is_done: bool = True
    decision_id: str | None = None
    """What undoes it."""


def remember(queue: Queue, job_key: str, product_name: str, text: str, undo: Undo) -> Result:
    decision_id = token_hex(8)
    added = recent_decision.insert().values(
        id=decision_id,
        at=queue.now,
        actor=queue.actor,
        job_key=job_key,
        product_name=product_name,
        text=text,
        undo=_UNDO.dump_python(undo, mode="json"),
        is_undone=False,
    )
    number = queue.tx.scalar(added.returning(_decision.number))
    queue.tx.execute(recent_decision.delete().where(_decision.number <= number - _KEPT))
    return Result(text, decision_id=decision_id)


def undo_all(queue: Queue, decision_ids: list[str]) -> list[Result]:
    # The latest first, since it may rest on the ones before it.
    return [_undo(queue, decision_id) for decision_id in reversed(decision_ids)][::-1]


def _undo(queue: Queue, decision_id: str) -> Result:
    decision = queue.tx.execute(select(recent_decision).filter_by(id=decision_id)).first()
    if not decision:
        return Result(f"Not undone: only the last {_KEPT:,} decisions are kept.", is_done=False)
    if decision.is_undone:
        return Result(f"The decision on {decision.product_name} has already been undone.", is_done=False)
    try:
        standing = _UNDO.validate_python(decision.undo).undo(queue)
    except PipelineError as error:
        return Result(f"Not undone for {decision.product_name}: {error}.", is_done=False)
    queue.save()
    queue.tx.execute(recent_decision.update().filter_by(id=decision_id).values(is_undone=True))
    return Result(f"Undid the decision on {decision.product_name}. {standing}")
