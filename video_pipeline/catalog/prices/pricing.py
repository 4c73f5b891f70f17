"""What the shopper pays for a product at one moment."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple
from zoneinfo import ZoneInfo

from video_pipeline.catalog.platforms.platform import Platform
from video_pipeline.catalog.prices.amounts import (
    Written,
    currencies_called,
    decimal_mark_of,
    parse_amount,
    smallest_unit,
    value_of,
)
from video_pipeline.catalog.prices.dates import day_orders, parse_moment
from video_pipeline.catalog.problems import BadCell
from video_pipeline.catalog.product import Price
from video_pipeline.catalog.row import AMOUNT_FIELDS, Row
from video_pipeline.plan.model import Plan

_ALWAYS = datetime.min.replace(tzinfo=UTC)
_NEVER = datetime.max.replace(tzinfo=UTC)
_ZERO = Decimal(0)


class _Offer(NamedTuple):
    """One variant's price over time."""

    usual: Decimal
    regular: Decimal
    """The price to strike through, which may be above the usual one."""
    currency: str | None
    net: bool
    sale: Decimal | None = None
    starts: datetime = _ALWAYS
    ends: datetime = _NEVER

    def at(self, moment: datetime) -> Decimal:
        return self.sale if self.sale is not None and self.starts <= moment < self.ends else self.usual


class Pricing:
    """Prices products by one file's conventions, which are learnt from all of its rows."""

    def __init__(self, rows: Collection[Row], platform: Platform, plan: Plan, now: datetime) -> None:
        self._platform, self._plan, self._now = platform, plan, now
        self._zone = ZoneInfo(plan.timezone)
        self._marks = _decimal_marks(rows)
        if plan.decimal_mark:
            self._marks[""] = plan.decimal_mark
        self._day_orders = day_orders({cell for row in rows for cell in (row.sale_from, row.sale_to)})

    def price(self, head: Row, variants: list[Row], tax_rate: Decimal | None) -> Price:
        """The lowest price among the variants, or the head's if they have none. Raises BadCell."""
        priced = [row if row.has_price or head in variants else _inheriting(head, row) for row in variants]
        offers = self._offers(priced, tax_rate) or self._offers([head] * (head not in variants), tax_rate)
        if not offers:
            reason = "the price is empty or zero, and nothing is advertised as free; give the product a price"
            raise BadCell(reason, head.number, "price", head.price or head.net_price)
        if len(offers) > 1 and len({offer.currency for offer in offers}) > 1:
            currencies = ", ".join(sorted({offer.currency or "none" for offer in offers}))
            raise BadCell("the variants are priced in different currencies; use one", head.number, "price", currencies)
        amount, regular, varies = current = _lowest(offers, self._now)
        if amount <= 0:
            reason = "the sale makes the product free, and nothing is advertised as free; correct or clear it"
            raise BadCell(reason, head.number, "sale_price", str(amount))
        turns = {turn for offer in offers for turn in (offer.starts, offer.ends) if self._now < turn < _NEVER}
        until = next((turn for turn in sorted(turns) if _lowest(offers, turn) != current), None) if turns else None
        return Price(amount, regular, offers[0].currency, varies, any(offer.net for offer in offers), until)

    def _offers(self, rows: list[Row], tax_rate: Decimal | None) -> list[_Offer]:
        return [offer for row in rows if row.has_price and (offer := self._offer(row, tax_rate))]

    def _offer(self, row: Row, tax_rate: Decimal | None) -> _Offer | None:
        field = "price" if row.price else "net_price"
        currency = self._currency(row, field)
        listed = self._amount(row, field, currency)
        if not listed:
            return None
        net = not row.price
        tax = tax_rate if net else None
        usual = _with_tax(listed + self._amount(row, "surcharge", currency), tax, currency)
        regular = max(usual, _with_tax(self._amount(row, "compare_at_price", currency), tax, currency))
        offer = _Offer(usual, regular, currency, net and tax is None)
        sale = self._sale(row, offer, tax)
        return offer if sale is None or sale >= usual else self._dated(row, offer._replace(sale=sale))

    def _sale(self, row: Row, offer: _Offer, tax: Decimal | None) -> Decimal | None:
        if row.sale_price:
            sale = self._amount(row, "sale_price", offer.currency)
            if sale or self._platform.zero_sale_is_free:
                return _with_tax(sale, tax, offer.currency)
        if discount := self._amount(row, "discount_amount", offer.currency):
            # It comes off the price with tax, so a net price cannot take it. As in PrestaShop, it beats a percentage.
            return None if offer.net else offer.usual - discount
        if percent := self._amount(row, "discount_percent", None):
            return _rounded(offer.usual * (100 - percent) / 100, offer.currency)
        return None

    def _dated(self, row: Row, offer: _Offer) -> _Offer:
        if not row.sale_from and not row.sale_to:
            return offer
        readings = []
        for order in self._day_orders:
            starts = parse_moment(row.sale_from, self._zone, day_first=order) if row.sale_from else _ALWAYS
            ends = parse_moment(row.sale_to, self._zone, day_first=order, is_end=True) if row.sale_to else _NEVER
            if starts and ends:
                readings.append(offer._replace(starts=starts, ends=ends))
        # 3/4/20 is long past whichever way it is read, so only a reading that changes today's price matters.
        if len({reading.at(self._now) for reading in readings}) != 1:
            reason = "the sale's dates are unreadable or ambiguous; write them as YYYY-MM-DD"
            raise BadCell(reason, row.number, "sale_price", f"{row.sale_from} to {row.sale_to}".strip())
        return min(readings, key=lambda reading: reading.starts if self._now < reading.starts else reading.ends)

    def _currency(self, row: Row, field: str) -> str | None:
        stated = _written(row, field).currencies
        if row.currency:
            column = currencies_called(row.currency)
            if not column:
                reason = "this is not a currency; use its three-letter code, such as EUR"
                raise BadCell(reason, row.number, "currency", row.currency)
            stated = stated & column or column
        default = row.market_currency or self._plan.currency
        if len(stated) == 1:
            return next(iter(stated))
        if stated and default and default not in stated:
            reason = "the currency symbol does not fit the plan's `currency`; write the three-letter code instead"
            raise BadCell(reason, row.number, "price", f"{getattr(row, field)} {row.currency}".strip())
        return default

    def _amount(self, row: Row, field: str, currency: str | None) -> Decimal:
        cell: str = getattr(row, field)
        if not cell:
            return _ZERO
        written = _written(row, field)
        mark = self._marks.get(row.locale) or self._plan.decimal_mark or self._platform.decimal_mark
        value = value_of(written, mark, currency)
        if value is None:
            reason = "the mark may separate thousands or decimals; set `decimal_mark` in the plan"
        elif value < 0 and field != "surcharge":
            reason = "the amount is negative; correct it"
        elif currency and written.currencies and currency not in written.currencies:
            reason = "the row states two different currencies; correct one of them"
        else:
            return value
        raise BadCell(reason, row.number, field, cell)


def _written(row: Row, field: str) -> Written:
    cell: str = getattr(row, field)
    written = parse_amount(cell.rstrip("% ") if field == "discount_percent" else cell)
    if not written:
        raise BadCell("this is not an amount; write a number such as 12.90 or 12,90 EUR", row.number, field, cell)
    return written


def _decimal_marks(rows: Iterable[Row]) -> dict[str, str | None]:
    """By locale, as each market's prices may be written in its own way."""
    cells: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        for locale, part in ((row.locale, row), *row.market_columns.items()):
            cells[locale].update([cell for field, cell in vars(part).items() if field in AMOUNT_FIELDS])
    return {locale: decimal_mark_of(written) for locale, written in cells.items()}


def _inheriting(head: Row, variant: Row) -> Row:
    return head.but(surcharge=variant.surcharge, sale_price=variant.sale_price or head.sale_price)


def _lowest(offers: list[_Offer], moment: datetime) -> tuple[Decimal, Decimal, bool]:
    """The lowest amount, its regular price, and whether another variant costs more."""
    prices = sorted([(offer.at(moment), offer.regular) for offer in offers])
    return *prices[0], prices[0][0] != prices[-1][0]


def _with_tax(amount: Decimal, rate: Decimal | None, currency: str | None) -> Decimal:
    return amount if rate is None else _rounded(amount * (100 + rate) / 100, currency)


def _rounded(amount: Decimal, currency: str | None) -> Decimal:
    return amount.quantize(smallest_unit(currency), ROUND_HALF_UP)
