"""How the videos stand on a shop's product pages."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, fields
from datetime import datetime

from sqlalchemy import func, select

from video_pipeline.db.bulk import among
from video_pipeline.db.database import Transaction
from video_pipeline.db.tables import delivery, shop_trouble
from video_pipeline.delivery.shop_limits import why_uploads_wait
from video_pipeline.queue import deliveries
from video_pipeline.queue.deliveries import LIVE, UNDER_WAY, Delivery, DeliveryState

_delivery = delivery.c
_FAILURES_SHOWN = 5


@dataclass(frozen=True)
class ShopStatus:
    shop: str
    shown: int
    under_way: int
    to_remove: int
    failing: int
    """Of those under way, the ones that were refused and will be tried again."""
    failures: dict[str, str]
    """A few of their reasons, each with one product."""
    trouble: str | None
    """What stopped the last calls, or a removal."""
    limit: str | None
    """Why uploads wait."""

    def __str__(self) -> str:
        others = {"to upload": self.under_way, "of them failing": self.failing, "to remove": self.to_remove}
        counts = [f"{self.shown:,} on product pages", *(f"{n:,} {what}" for what, n in others.items() if n)]
        return ", ".join(counts)

    def remarks(self) -> list[str]:
        failures = (
            f"{product_id} is not on its page in {self.shop}, and will be tried again: {reason}"
            for reason, product_id in self.failures.items()
        )
        return [remark for remark in (self.trouble, self.limit, *failures) if remark]


@dataclass(frozen=True)
class DeliveryOfJob:
    product_id: str
    shop: str
    shop_product_id: str
    state: str
    state_since: datetime
    file_id: str | None
    note: str | None

    def __str__(self) -> str:
        where = f"product {self.shop_product_id} in {self.shop}"
        why = f": {self.note}" if self.note else ""
        return f"{self.state} since {self.state_since:%Y-%m-%d %H:%M} UTC, {where}{why}"


def shop_statuses(tx: Transaction, catalog: str) -> list[ShopStatus]:
    # A removal without a file is of one whose reply was lost, which is on no page.
    is_to_remove = (_delivery.state == DeliveryState.REMOVING) & _delivery.file_id.is_not(None)
    is_counted = _delivery.state.in_(LIVE) | is_to_remove
    groups = select(_delivery.shop, _delivery.state, func.count()).where(_delivery.catalog == catalog, is_counted)
    counts: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for shop, state, count in tx.execute(groups.group_by(_delivery.shop, _delivery.state)):
        counts[shop][state] = count
    return [_shop_status(tx, catalog, shop, by_state) for shop, by_state in sorted(counts.items())]


def deliveries_of(tx: Transaction, job_ids: Collection[int]) -> dict[int, list[DeliveryOfJob]]:
    """Oldest first."""
    found = defaultdict(list)
    for each in deliveries.find(tx, among(_delivery.job_id, job_ids)):
        found[each.job_id].append(_described(each))
    return found


def latest_deliveries(tx: Transaction, catalog: str, most: int) -> list[DeliveryOfJob]:
    """Those that moved last, newest first."""
    latest = select(delivery).filter_by(catalog=catalog).order_by(_delivery.state_since.desc(), _delivery.id.desc())
    return list(map(_described, tx.execute(latest.limit(most))))


def _described(row: Delivery) -> DeliveryOfJob:
    return DeliveryOfJob(**{field.name: getattr(row, field.name) for field in fields(DeliveryOfJob)})


def _shop_status(tx: Transaction, catalog: str, shop: str, counts: dict[str, int]) -> ShopStatus:
    by_reason = select(_delivery.note, func.min(_delivery.product_id), func.count()).filter_by(
        catalog=catalog, shop=shop, state=DeliveryState.WAITING
    )
    failures = tx.execute(by_reason.where(_delivery.note.is_not(None)).group_by(_delivery.note)).all()
    failures.sort(key=lambda group: -group[2])
    postponed = _delivery.due_at > _delivery.state_since
    kept = deliveries.find(
        tx,
        _delivery.catalog == catalog,
        _delivery.shop == shop,
        _delivery.state == DeliveryState.REMOVING,
        _delivery.may_be_shown,
        postponed,
        most=1,
    )
    refusal = next((f"{shop} still shows the video of {each.product_id}: {each.note}" for each in kept), None)
    past_trouble = select(shop_trouble.c.reason).where(shop_trouble.c.shop == shop, shop_trouble.c.is_error)
    under_way = sum(counts[state] for state in UNDER_WAY)
    has_work = under_way or counts[DeliveryState.REMOVING]
    return ShopStatus(
        shop=shop,
        shown=counts[DeliveryState.SHOWN],
        under_way=under_way,
        to_remove=counts[DeliveryState.REMOVING],
        failing=sum(count for _, _, count in failures),
        failures={reason: product_id for reason, product_id, _ in failures[:_FAILURES_SHOWN]},
        trouble=(tx.scalar(past_trouble) or refusal) if has_work else None,
        limit=why_uploads_wait(tx, catalog, shop) if counts[DeliveryState.WAITING] else None,
    )
