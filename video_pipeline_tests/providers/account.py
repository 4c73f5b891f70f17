"""An adapter together with the steps that tests take through it."""

import io
import uuid
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from PIL import Image

from video_pipeline.providers.contract import ClipRequest, Order, Provider, ProviderError


def product_picture() -> bytes:
    picture = io.BytesIO()
    Image.radial_gradient("L").convert("RGB").save(picture, "PNG")
    return picture.getvalue()


PICTURE = product_picture()


def clip_request(provider: str, model: str, **changes) -> ClipRequest:
    return replace(ClipRequest(provider, model, "Eine Tasse, 茶碗", 6, "9:16", "pad", "0" * 64), **changes)


def error_of(call, *args) -> ProviderError:
    with pytest.raises(ProviderError) as raised:
        call(*args)
    return raised.value


@dataclass
class Account:
    provider: Provider
    model: str
    target: Path

    def order(self, **changes) -> Order:
        request = clip_request(self.provider.name, **{"model": self.model} | changes)
        return Order(request, uuid.uuid4().hex, lambda: PICTURE)

    def prepare(self, **changes):
        return self.provider.prepare(self.order(**changes))

    def submit(self, **changes):
        return self.provider.submit(self.prepare(**changes))

    def poll(self, remote_id: str):
        return self.provider.poll(remote_id, self.order())

    def download(self, generated) -> bytes:
        self.provider.download(generated, self.order(), self.target)
        return self.target.read_bytes()

    def collect(self, remote_id: str) -> bytes:
        return self.download(self.poll(remote_id))

    def list_jobs(self):
        return self.provider.list_jobs(self.model, datetime.now(UTC) - timedelta(minutes=1))
