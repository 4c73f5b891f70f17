"""Reads JSON that someone else wrote: whatever is missing or of the wrong type is None."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal, InvalidOperation
from typing import Any

from video_pipeline.providers.contract import ErrorClass, ProviderError

_MAX_ID_CHARS = 255
_MAX_AMOUNT = 10**9
# As seconds this is the year 5138, so anything larger counts milliseconds.
_MAX_EPOCH_SECONDS = 10**11


@dataclass(frozen=True, slots=True)
class Document:
    """A JSON value. Paths are dotted, such as `error.message` or `files.0`; of several, the first usable one counts."""

    value: Any = None

    @classmethod
    def parse(cls, source: str | bytes) -> "Document":
        try:
            return cls(json.loads(source))
        except (ValueError, RecursionError):
            return cls()

    @property
    def members(self) -> dict[str, Any]:
        return self.value if isinstance(self.value, dict) else {}

    def at(self, path: str) -> "Document":
        value = self.value
        for step in path.split("."):
            if isinstance(value, list) and step.isdigit():
                value = value[int(step)] if int(step) < len(value) else None
            else:
                value = value.get(step) if isinstance(value, dict) else None
        return Document(value)

    def text(self, *paths: str) -> str | None:
        """A string that is not empty, or a number spelled out."""
        for path in paths:
            value = self.at(path).value
            if type(value) in (str, int, float) and value != "":
                return str(value)
        return None

    def required(self, *paths: str) -> str:
        if text := self.text(*paths):
            return text
        raise ProviderError(ErrorClass.OUTAGE, f"the provider's reply holds no `{paths[0]}`")

    def texts(self, path: str) -> list[str]:
        """The strings of a list, or a lone string as a list of one."""
        value = self.at(path).value
        return [item for item in (value if isinstance(value, list) else [value]) if item and isinstance(item, str)]

    def entries(self, path: str) -> "list[Document] | None":
        value = self.at(path).value
        return [Document(item) for item in value] if isinstance(value, list) else None

    def identifier(self, *paths: str) -> str | None:
        """Text that is fit to be stored as an id."""
        text = self.text(*paths)
        return text if text and len(text) <= _MAX_ID_CHARS and text.isprintable() and text.strip(". ") else None

    def amount(self, *paths: str) -> Decimal | None:
        return parse_amount(self.text(*paths))

    def moment(self, path: str) -> datetime | None:
        """A time in ISO 8601, or in seconds or milliseconds since the epoch."""
        text = self.text(path) or ""
        try:
            if text.replace(".", "", 1).isdigit():
                epoch = float(text)
                return datetime.fromtimestamp(epoch / 1000 if epoch > _MAX_EPOCH_SECONDS else epoch, UTC)
            moment = datetime.fromisoformat(text)
        except (ValueError, OverflowError, OSError):
            return None
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def parse_amount(text: str | None) -> Decimal | None:
    """A price, count or delay: finite and not negative."""
    try:
        amount = Decimal(text or "")
    except InvalidOperation:
        return None
    return amount if amount.is_finite() and 0 <= amount < _MAX_AMOUNT else None
