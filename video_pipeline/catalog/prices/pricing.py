"""What the shopper pays for each variant, over time."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple
from zoneinfo import ZoneInfo

from video_pipeline.catalog.platforms.platform import Platform
from video_pipeline.catalog.prices.amounts import Written, decimal_mark_of, parse_amount, value_of
from video_pipeline.catalog.prices.currencies import currencies_called, smallest_unit
from video_pipeline.catalog.prices.dates import day_orders, parse_moment
from video_pipeline.catalog.problems import BadCell
from video_pipeline.catalog.row import AMOUNT_FIELDS, Row
from video_pipeline.plan.model import Plan

_ALWAYS = datetime.min.replace(tzinfo=UTC)
_NEVER = datetime.max.replace(tzinfo=UTC)
_NOT_AN_AMOUNT = "this is not an amount; write a number such as 12.90 or 12,90 EUR"


class Offer(NamedTuple):
    """One variant's price over time."""

    usual: Decimal
    regular: Decimal
    """The price to strike through, which may be above the usual one."""
    currency: str | None
    net: bool
    options_cost_more: bool
    sale: Decimal | None = None
    starts: datetime = _ALWAYS
    ends: datetime = _NEVER
    lowest_prior: Decimal | None = None

    def at(self, moment: datetime) -> Decimal:
        return self.sale if self.sale is not None and self.starts <= moment < self.ends else self.usual

    def changes_after(self, moment: datetime) -> list[datetime]:
        return [change for change in (self.starts, self.ends) if moment < change < _NEVER]


class Pricing:
    """Prices products by one file's conventions, which are learnt from all of its rows."""

    def __init__(self, rows: Collection[Row], platform: Platform, plan: Plan, now: datetime) -> None:
        self._platform, self._plan, self._now = platform, plan, now
        self._zone = ZoneInfo(plan.timezone)
        self._marks = _decimal_marks(rows)
        self._day_orders = day_orders({cell for row in rows for cell in (row.sale_from, row.sale_to)})

    def offers(self, head: Row, variants: list[Row], tax_rate: Decimal | None) -> dict[Row, Offer]:
        """The offer of each variant that has a price, or else the head's. Raises BadCell."""
        offers = {}
        for variant in variants:
            inherits = not variant.has_price and variant.may_inherit_price and head not in variants
            if offer := self._offer(_inheriting(head, variant) if inherits else variant, tax_rate):
                offers[variant] = offer
        if not offers and head not in variants and (offer := self._offer(head, tax_rate)):
            return {head: offer}
        if not offers:
            reason = "the price is empty or zero, and nothing is advertised as free; give the product a price"
            raise BadCell(reason, head.number, "price", head.price or head.net_price)
        if len(currencies := {offer.currency or "none" for offer in offers.values()}) > 1:
            reason = "the variants are priced in different currencies; use one"
            raise BadCell(reason, head.number, "price", ", ".join(sorted(currencies)))
        return offers

    def _offer(self, row: Row, tax_rate: Decimal | None) -> Offer | None:
        if not row.has_price:
            return None
        field = "price" if row.price else "net_price"
        currency = self._currency(row, field)
        listed = self._with_surcharge(row, self._amount(row, field, currency), currency)
        if not listed:
            return None
        net = not row.price
        tax = tax_rate if net else None
        usual = regular = _with_tax(listed, tax, currency)
        if row.compare_at_price:
            regular = max(usual, _with_tax(self._amount(row, "compare_at_price", currency), tax, currency))
        offer = Offer(usual, regular, currency, net and tax is None, row.options_cost_more)
        if row.lowest_prior_price:
            offer = offer._replace(
                lowest_prior=_with_tax(self._amount(row, "lowest_prior_price", currency), tax, currency)
            )
        sale = self._sale(row, offer, tax)
        return offer if sale is None or sale >= usual else self._dated(row, offer._replace(sale=sale))

    def _with_surcharge(self, row: Row, amount: Decimal, currency: str | None) -> Decimal:
        if not row.surcharge:
            return amount
        if row.surcharge.endswith("%"):
            return _percent_of(amount, 100 + self._amount(row, "surcharge", None), currency)
        return amount + self._amount(row, "surcharge", currency)

    def _sale(self, row: Row, offer: Offer, tax: Decimal | None) -> Decimal | None:
        if row.sale_price and row.sale_is_percentage:
            to_pay = self._amount(row, "sale_price", None)
            return _percent_of(offer.usual, to_pay, offer.currency) if to_pay else None
        if row.sale_price:
            sale = self._amount(row, "sale_price", offer.currency)
            if sale or self._platform.zero_sale_is_free:
                return _with_tax(self._with_surcharge(row, sale, offer.currency), tax, offer.currency)
        if row.discount_amount and (discount := self._amount(row, "discount_amount", offer.currency)):
            # It comes off the price with tax, so a net price cannot take it. As in PrestaShop, it beats a percentage.
            return None if offer.net else offer.usual - discount
        if row.discount_percent and (percent := self._amount(row, "discount_percent", None)):
            return _percent_of(offer.usual, 100 - percent, offer.currency)
        return None

    def _dated(self, row: Row, offer: Offer) -> Offer:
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
        default = row.market_currency or self._plan.currency
        column: frozenset[str] = frozenset()
        if row.currency and not (column := currencies_called(row.currency, default)):
            reason = "this is not a currency; use its three-letter code, such as EUR"
            raise BadCell(reason, row.number, "currency", row.currency)
        stated = _currencies_named(row, field, _written(row, field), min(column) if len(column) == 1 else default)
        if column:
            stated = stated & column or column
        if len(stated) == 1:
            return next(iter(stated))
        if stated and default and default not in stated:
            reason = "the currency symbol does not fit the plan's `currency`; write the three-letter code instead"
            raise BadCell(reason, row.number, "price", f"{getattr(row, field)} {row.currency}".strip())
        return default

    def _amount(self, row: Row, field: str, currency: str | None) -> Decimal:
        written = _written(row, field)
        named = _currencies_named(row, field, written, currency)
        likely_mark = self._plan.decimal_mark or self._platform.decimal_mark
        value = value_of(written, currency, self._known_mark(row, currency), likely_mark)
        if value is None:
            reason = "the `.` or `,` may mark thousands or decimals; set `decimal_mark` in the plan, or remove it"
        elif value < 0 and field != "surcharge":
            reason = "the amount is negative; correct it"
        elif currency and named and currency not in named:
            reason = "the row states two different currencies; correct one of them"
        else:
            return value
        raise BadCell(reason, row.number, field, getattr(row, field))

    def _known_mark(self, row: Row, currency: str | None) -> str | None:
        """The plan's mark is sure to hold only for prices in the plan's currency."""
        stated = self._plan.decimal_mark
        if stated and not (row.locale and self._marks.get(row.locale)):
            return stated if self._plan.currency in (currency, None) else None
        return self._marks.get(row.locale)


def _written(row: Row, field: str) -> Written:
    cell: str = getattr(row, field)
    written = parse_amount(cell.rstrip("% ") if field in ("discount_percent", "surcharge") else cell)
    if not written:
        raise BadCell(_NOT_AN_AMOUNT, row.number, field, cell)
    return written


def _currencies_named(row: Row, field: str, written: Written, expected: str | None) -> frozenset[str]:
    """Those that the cell's code or sign can stand for; empty if it has neither."""
    if not written.labels:
        return frozenset()
    named = _called_by_all(written.labels, expected) or _called_by_all(written.labels, None)
    if not named:
        raise BadCell(_NOT_AN_AMOUNT, row.number, field, getattr(row, field))
    return named


def _called_by_all(labels: tuple[str, ...], expected: str | None) -> frozenset[str]:
    return frozenset.intersection(*[currencies_called(label, expected) for label in labels])


def _decimal_marks(rows: Iterable[Row]) -> dict[str, str | None]:
    """By locale, as each market's prices may be written in its own way."""
    cells: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        for locale, part in ((row.locale, row), *row.market_columns.items()):
            cells[locale].update([cell for field, cell in vars(part).items() if field in AMOUNT_FIELDS])
    return {locale: decimal_mark_of(written) for locale, written in cells.items()}


def _inheriting(head: Row, variant: Row) -> Row:
    return head.but(surcharge=variant.surcharge, sale_price=variant.sale_price or head.sale_price)


def _with_tax(amount: Decimal, rate: Decimal | None, currency: str | None) -> Decimal:
    return amount if rate is None else _percent_of(amount, 100 + rate, currency)


def _percent_of(amount: Decimal, percent: Decimal, currency: str | None) -> Decimal:
    return (amount * percent / 100).quantize(smallest_unit(currency), ROUND_HALF_UP)
