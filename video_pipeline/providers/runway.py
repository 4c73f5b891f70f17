"""Runway's tasks. They cannot be listed, so a lost submit cannot be found."""

from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Any

from video_pipeline.providers.contract import ErrorClass, Order, PollOutcome
from video_pipeline.providers.http_provider import HttpProvider
from video_pipeline.providers.models import Fields, Model, Rate, between
from video_pipeline.providers.outcomes import failed, generated, generating
from video_pipeline.providers.wire import Call, Picture, Reply, post_form, post_json, segment

_READ_ON = date(2027, 1, 2)
_WIDE_OR_TALL = {"16:9": "1280:720", "9:16": "720:1280"}
_FIELDS = Fields(
    image="promptImage",
    prompt="promptText",
    aspect_ratio="ratio",
    aspect_ratios={**_WIDE_OR_TALL, "1:1": "960:960", "4:3": "1104:832", "3:4": "832:1104", "21:9": "1584:672"},
)
_GEN4 = _FIELDS.but(allowed_seconds=between(2, 10), max_prompt_chars=1000)
_VEO = _FIELDS.but(allowed_seconds=(4, 6, 8), aspect_ratios=_WIDE_OR_TALL, max_prompt_chars=1000)
_MODELS = {
    "gen4.5": Model(_GEN4, _READ_ON, rates=[Rate("0.12")]),
    "gen4_turbo": Model(_GEN4, _READ_ON, rates=[Rate("0.05")]),
    "veo3.1_fast": Model(_VEO, _READ_ON, defaults={"audio": False}, rates=[Rate("0.10", audio=False), Rate("0.15")]),
    "veo3.1": Model(_VEO, _READ_ON, defaults={"audio": False}, rates=[Rate("0.20", audio=False), Rate("0.40")]),
    "kling2.5_turbo_pro": Model(_FIELDS.but(allowed_seconds=(5, 10), aspect_ratio=None, aspect_ratios={}), _READ_ON),
}
_HEADERS = {"X-Runway-Version": "2024-11-06"}
_USD_PER_CREDIT = Decimal("0.01")


class Runway(HttpProvider):
    name = "runway"
    key_variable = "RUNWAYML_API_SECRET"
    api_headers = _HEADERS
    default_base_url = "https://api.dev.runwayml.com/v1"
    models = _MODELS
    usual_fields = _FIELDS
    message_paths = ("error", "error.message")

    def account_error(self, reply: Reply) -> ErrorClass | None:
        if reply.status == 400 and "enough credits" in reply.excerpt.lower():
            return ErrorClass.NO_CREDIT
        return super().account_error(reply)

    def check_key(self) -> None:
        self.probe("/organization")

    def upload(self, picture: Picture) -> str:
        place = self.send_upload(post_json("/uploads", {"filename": picture.name, "type": "ephemeral"}))
        # S3 ignores whatever follows the file.
        self.send_to_storage(post_form(place.required("uploadUrl"), {**place.at("fields").members, "file": picture}))
        return place.required("runwayUri")

    def submit_call(self, order: Order, arguments: Mapping[str, Any]) -> Call:
        return post_json("/image_to_video", {"model": order.request.model, **arguments})

    def poll(self, remote_id: str, order: Order) -> PollOutcome:
        task = self.read_job(f"/tasks/{segment(remote_id)}")
        spent = task.amount("cost.credits")
        usd = None if spent is None else spent * _USD_PER_CREDIT
        match status := task.text("status"):
            case "SUCCEEDED":
                return generated(task.texts("output"), usd, credits=spent)
            case "FAILED" | "CANCELLED":
                code = task.text("failureCode") or status
                message = f"{code}: {task.text('failure') or 'no reason given'}"
                return failed(message, usd, moderated="SAFETY" in code, invalid=code.startswith("ASSET.INVALID"))
        return generating(status)
