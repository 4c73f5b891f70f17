"""In the EU, a reduction may be announced only against the lowest price of the 30 days before it began."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Set
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import select

from video_pipeline.batching import batched
from video_pipeline.catalog.product import Price, Product
from video_pipeline.db import tables
from video_pipeline.db.bulk import among, unindexed
from video_pipeline.db.database import Transaction
from video_pipeline.plan.values import parse_locale
from video_pipeline.queue.wanted import IS_PUBLISHING_SPAN

# The EU, and the three other states of the European Economic Area, which have the same rule.
_COUNTRIES = "AT BE BG CY CZ DE DK EE ES FI FR GR HR HU IE IT LT LU LV MT NL PL PT RO SE SI SK IS LI NO 150"
# For a locale that names no country.
_LANGUAGES = "bg ca cs da de el es et eu fi fr ga gl hr hu is it lb lt lv mt nb nl nn no pl pt ro sk sl sv"
_LOOK_BACK = timedelta(days=30)
# A dated sale starts or ends some hours before an import sees it. After longer, a lower price may have been missed.
_LONGEST_UNSEEN = timedelta(days=2)
_NEVER = datetime.max.replace(tzinfo=UTC)
_PRODUCTS_PER_QUERY = 1000
_job, _span = tables.video_job.c, tables.import_job.c
_first, _last = tables.catalog_import.alias("first"), tables.catalog_import.alias("last")


class Period(NamedTuple):
    """A time in which one price was in force."""

    start: datetime
    end: datetime
    amount: Decimal
    currency: str | None
    is_reduced: bool


@cache
def is_in_europe(locale: str) -> bool:
    parsed = parse_locale(locale)
    if parsed and parsed.territory:
        return parsed.territory in _COUNTRIES.split()
    return locale.partition("-")[0] in _LANGUAGES.split()


def price_to_strike(price: Price, locale: str) -> Decimal | None:
    """None if no reduction may be shown."""
    before = min(price.regular, price.lowest_prior or price.amount) if is_in_europe(locale) else price.regular
    return before if price.amount < before else None


def lowest_prior_price(price: Price, history: Iterable[Period], now: datetime) -> Decimal | None:
    """None unless the history covers all 30 days. It stays the same for as long as the reduced price does."""
    periods = sorted((each for each in history if each.currency == price.currency), reverse=True)
    began = now
    for period in periods:
        if period.is_reduced and period.amount == price.amount and period.end >= began:
            began = min(began, period.start)
    covered_from, amounts = began, []
    for period in periods:
        if period.start < began and period.end > began - _LOOK_BACK:
            amounts.append(period.amount)
            covered_from = min(covered_from, period.start) if period.end >= covered_from else covered_from
    return min(amounts) if covered_from <= began - _LOOK_BACK else None


class PriorPrices:
    """Where a product is reduced in one of these locales and no column says from what, the earlier imports may."""

    def __init__(self, tx: Transaction, catalog: str, markets: list[dict[str, Product]], locales: Set[str]) -> None:
        self._locales = set(filter(is_in_europe, locales))
        versions = (local for market in markets for code, local in market.items() if code in self._locales)
        reduced = {each.id for each in versions if each.price and (_lacks_prior(each.price) or each.price.then)}
        self._histories = _price_histories(tx, catalog, reduced)

    def added_to(self, product: Product, locale: str, at: datetime) -> Product:
        """For a time to come, the price in force is taken to last until then."""
        if not (locale in self._locales and product.price and _lacks_prior(product.price)):
            return product
        history = (period._replace(end=min(period.end, at)) for period in self._histories.get((product.id, locale), ()))
        lowest = lowest_prior_price(product.price, history, at)
        return replace(product, price=replace(product.price, lowest_prior=lowest)) if lowest else product


def _lacks_prior(price: Price) -> bool:
    return price.amount < price.regular and not price.lowest_prior


def _price_histories(
    tx: Transaction, catalog: str, product_ids: Collection[str]
) -> dict[tuple[str, str], list[Period]]:
    """By product id and locale, what the imports in force have said."""
    spans = (
        select(_job.product_id, _job.locale, _span.snapshot_hash, _first.c.imported_at, _last.c.imported_at)
        .select_from(tables.video_job.join(tables.import_job, _span.job_id == _job.id))
        .join(_first, _first.c.id == _span.since_import_id)
        .outerjoin(_last, _last.c.id == _span.until_import_id)
        .where(among(_job.product_id, "ids"), unindexed(_job.catalog) == catalog, IS_PUBLISHING_SPAN)
        .distinct()
    )
    histories = defaultdict(list)
    for ids in batched(product_ids, _PRODUCTS_PER_QUERY):
        rows = tx.execute(spans, {"ids": ids}).all()
        named = select(tables.snapshot).where(among(tables.snapshot.c.hash, {row.snapshot_hash for row in rows}))
        snapshots = dict(tx.execute(named).all())
        for product_id, locale, snapshot_hash, start, end in rows:
            if snapshots[snapshot_hash]["price"]:
                histories[product_id, locale].append(_period(snapshots[snapshot_hash], start, end or _NEVER))
    return histories


def _period(snapshot: dict[str, Any], start: datetime, end: datetime) -> Period:
    if snapshot["price_until"]:
        end = min(end - _LONGEST_UNSEEN, datetime.fromisoformat(snapshot["price_until"])) + _LONGEST_UNSEEN
    amount = Decimal(snapshot["price"])
    return Period(start, end, amount, snapshot["currency"], amount < Decimal(snapshot["regular_price"]))
