"""What waits for `confirm`, and what releasing it buys."""

from dataclasses import dataclass
from decimal import Decimal

from video_pipeline.db.database import Transaction
from video_pipeline.queue.catalogs import ImportRow, held_import, import_in
from video_pipeline.queue.states import CURRENT_ROLES, Role
from video_pipeline.spending.holds import Purchase, held_clips


@dataclass(frozen=True)
class Hold:
    record: ImportRow
    clip_ids: list[int]
    """Empty if it is the import itself that is held."""
    purchase: Purchase

    def __str__(self) -> str:
        if not self.clip_ids:
            return f"import {self.record.id} of {self.record.catalog}"
        whose = {Role.TRIAL: "'s trial", Role.PREPARED: "'s preparation"}.get(self.record.role, "")
        return f"{self.purchase} of {self.record.catalog}{whose}"


def holds_of(tx: Transaction, catalog: str) -> list[Hold]:
    """In the order in which `confirm` releases them."""
    holds = [Hold(held, [], _purchase_of(held))] if (held := held_import(tx, catalog)) else []
    current = (import_in(tx, catalog, role) for role in CURRENT_ROLES)
    prepared: dict[int, Decimal | None] = {}
    for record in sorted(filter(None, current), key=lambda each: each.id):
        # A later import wants what is prepared too, but confirming it must not buy that.
        estimates = {each: usd for each, usd in held_clips(tx, record).items() if each not in prepared}
        if record.role == Role.PREPARED:
            prepared = estimates
        if estimates:
            holds.append(Hold(record, sorted(estimates), Purchase.of(estimates.values())))
    return sorted(holds, key=lambda hold: -hold.record.id)


def _purchase_of(held: ImportRow) -> Purchase:
    """As the import estimated it."""
    clips, usd = held.summary["clips_to_buy"], held.summary.get("estimate_usd")
    return Purchase(clips, Decimal(usd)) if usd else Purchase(clips, unpriced_clips=clips)
