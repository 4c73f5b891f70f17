"""What the pages' buttons do. Each reply says, item by item, what was done and what was not."""

from collections.abc import Callable
from dataclasses import asdict
from typing import TypeVar

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from video_pipeline.delivery.withdrawing import FeedsOutOfDate
from video_pipeline.masking import masked_detail
from video_pipeline.operations import blocking, curing, pausing
from video_pipeline.operations.acting import acting
from video_pipeline.operations.deciding import Verdict, decide, require_files
from video_pipeline.operations.job_filter import JobFilter
from video_pipeline.operations.recent_decisions import Result, undo_all
from video_pipeline.operations.resolving import Resolution
from video_pipeline.pipeline import Pipeline
from video_pipeline.queue.turn import Queue
from video_pipeline.web.forms import Cure, Decision, Signed, Undoing
from video_pipeline.web.wording import sentence

T = TypeVar("T")


class Actions:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline

    async def decide(self, request: Request) -> Response:
        return await run_in_threadpool(self._decide, Decision.model_validate_json(await request.body()))

    async def undo(self, request: Request) -> Response:
        return await run_in_threadpool(self._undo, Undoing.model_validate_json(await request.body()))

    async def cure(self, request: Request) -> Response:
        return await run_in_threadpool(self._cure, Cure.model_validate_json(await request.body()))

    def _decide(self, form: Decision) -> Response:
        items = [item.as_seen() for item in form.items]
        if form.verdict == Verdict.APPROVE:
            require_files(self._pipeline, items)
        return _reply(*self._in_turn(form, lambda queue: decide(queue, items, form.verdict, form.reason, form.agreed)))

    def _undo(self, form: Undoing) -> Response:
        return _reply(*self._in_turn(form, lambda queue: undo_all(queue, form.items)))

    def _cure(self, form: Cure) -> Response:
        if form.action == "confirm":
            text = curing.confirm(self._pipeline, form.actor, form.catalog or "", form.import_id, form.agreed)
            return _reply([Result(text)], None)
        text, warning = self._in_turn(form, lambda queue: _apply(queue, form))
        return _reply([Result(text)], warning)

    def _in_turn(self, form: Signed, act: Callable[[Queue], T]) -> tuple[T, str | None]:
        """Also returns a warning, if the change stands but the feeds could not follow it."""
        done = []
        try:
            with acting(self._pipeline, form.actor) as queue:
                done.append(act(queue))
        except FeedsOutOfDate as error:
            # A context is what had ended the turn before that, and then nothing was saved.
            if error.__context__:
                raise error.__context__ from None
            return done[0], f"Saved, but {error}"
        return done[0], None


def _apply(queue: Queue, form: Cure) -> str:
    jobs = JobFilter([form.key] if form.key else (), error_class=form.error_class)
    match form.action:
        case "block":
            blocking.block(queue, [form.product_id], form.reason, form.catalog)
            return f"Blocked {form.product_id}. It has left every feed, and nothing is bought for it."
        case "unblock":
            return curing.unblock(queue, form.product_id, form.catalog, form.agreed)
        case "pause":
            pausing.pause(queue, None, None, masked_detail(form.reason))
            return "Paused. Nothing more is bought until someone resumes."
        case "resume":
            return curing.resume(queue, form.catalog, form.provider, form.agreed)
        case "retry":
            return curing.retry(queue, jobs, form.agreed)
    return curing.resolve(queue, jobs, Resolution(form.action), form.remote_id, form.agreed)


def _reply(results: list[Result], warning: str | None) -> Response:
    return JSONResponse({"results": [asdict(each) for each in results], "warning": warning and sentence(warning)})
