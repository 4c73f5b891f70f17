"""An adapter for an invented API that honours idempotency keys."""

from collections.abc import Mapping
from typing import Any

from video_pipeline.providers.contract import Order, PollOutcome, Recovery
from video_pipeline.providers.http_provider import HttpProvider
from video_pipeline.providers.models import Fields, Model, Rate, between
from video_pipeline.providers.outcomes import failed, generated, generating
from video_pipeline.providers.wire import Call, Picture, post_form, post_json, segment

MODELS = {"motion-1": Model(Fields(image="image_url", allowed_seconds=between(2, 10)), rates=[Rate("0.05")])}


class Replaying(HttpProvider):
    name = "replaying"
    recovery = Recovery.KEY_REPLAY
    key_variable = "REPLAYING_API_KEY"
    models = MODELS
    message_paths = ("message",)

    def check_key(self) -> None:
        self.probe("/account")

    def upload(self, picture: Picture) -> str:
        return self.send_upload(post_form("/images", {"file": picture})).required("url")

    def submit_call(self, order: Order, arguments: Mapping[str, Any]) -> Call:
        body = {"model": order.request.model, **arguments}
        return post_json("/jobs", body, {"Idempotency-Key": order.idempotency_key})

    def poll(self, remote_id: str, order: Order) -> PollOutcome:
        job = self.read_job(f"/jobs/{segment(remote_id)}")
        match state := job.text("state"):
            case "done":
                return generated(job.texts("videos"), job.amount("usd"))
            case "error" | "blocked":
                return failed(job.text("message") or state, job.amount("usd"), moderated=state == "blocked")
        return generating(state)
