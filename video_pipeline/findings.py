"""One line of an import's validation report."""

from dataclasses import dataclass
from enum import StrEnum


class Action(StrEnum):
    """What the import did about a finding, gravest first."""

    STOP_IMPORT = "stop_import"
    HOLD_IMPORT = "hold_import"
    HOLD_CLIPS = "hold_clips"
    ROW_INVALID = "row_invalid"
    EXPANSION_INVALID = "expansion_invalid"
    COPY_REVIEW = "copy_review"
    IMAGE_REVIEW = "image_review"
    WARNING = "warning"
    SKIPPED = "skipped"
    NORMALIZED = "normalized"


@dataclass(frozen=True, slots=True)
class Finding:
    row: int | None
    """As a spreadsheet numbers it; None when the finding is about the whole file or the plan."""
    field: str
    value: str
    reason: str
    """The cause and the next step. It leaves out the row and the value, so that equal causes group together."""
    action: Action
    product_id: str = ""
