"""How the reader says that something is wrong."""

from video_pipeline.findings import Action, Finding

_LONGEST_VALUE = 120


def finding(row: int | None, field: str, value: str, reason: str, action: Action, product_id: str = "") -> Finding:
    return Finding(row, field, _cut(value), reason, action, _cut(product_id))


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 1] + "…"


class Unreadable(Exception):
    """The file cannot be read any further."""

    def __init__(self, reason: str, *, field: str = "file", value: str = "", row: int | None = None) -> None:
        super().__init__(reason)
        self.finding = finding(row, field, value, reason, Action.STOP_IMPORT)


class BadCell(Exception):
    """A cell cannot be understood. The message is the finding's reason."""

    def __init__(self, reason: str, row: int, field: str, value: str) -> None:
        super().__init__(reason)
        self.row, self.field, self.value = row, field, value
