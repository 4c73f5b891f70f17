"""Turns the rows of one product into a Product, with its price, its picture and its markets."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from decimal import Decimal
from hashlib import sha256

from video_pipeline.catalog import items
from video_pipeline.catalog.feed_ids import FeedIds
from video_pipeline.catalog.folding import Family, variant_order
from video_pipeline.catalog.layout import Layout
from video_pipeline.catalog.markets import in_market
from video_pipeline.catalog.pictures import (
    further_pictures,
    main_picture,
    picture_key,
    picture_name,
    picture_url,
    variant_picture_key,
)
from video_pipeline.catalog.platforms.platform import Platform
from video_pipeline.catalog.prices.currencies import smallest_unit
from video_pipeline.catalog.prices.pricing import Offer, Pricing
from video_pipeline.catalog.prices.unit_prices import unit_price
from video_pipeline.catalog.problems import BadCell, finding
from video_pipeline.catalog.product import SHOP_PRODUCT_ID, Price, Product, ProductStatus
from video_pipeline.catalog.row import Row
from video_pipeline.catalog.text import one_line, plain_text
from video_pipeline.findings import Action, Finding
from video_pipeline.plan.model import Market, Plan

# Long enough for a weekly import. Much longer, and videos would be made for prices that change before their day.
SALES_PREPARED_AHEAD = timedelta(days=14)


@dataclass(slots=True, eq=False)
class Candidate:
    """A product on its way through validation and selection."""

    product: Product
    family: Family
    findings: list[Finding] = field(default_factory=list)

    def report(self, row: int, field: str, value: str, reason: str, action: Action) -> None:
        self.findings.append(finding(row, field, value, reason, action, self.product.id))
        if action in (Action.ROW_INVALID, Action.STOP_IMPORT):
            self.product.status = ProductStatus.INVALID

    def skip(self) -> None:
        """What is wrong with a product that gets no video is nobody's concern, unless it stops the import."""
        self.product.status = ProductStatus.SKIPPED
        self.findings = [found for found in self.findings if found.action is Action.STOP_IMPORT]


class Builder:
    def __init__(self, layout: Layout, plan: Plan, pricing: Pricing, now: datetime) -> None:
        self.feed_ids = FeedIds(layout, plan)
        self._platform, self._plan, self._pricing, self._now = layout.platform, plan, pricing, now
        self._priced_markets = layout.priced_markets
        self._unsettled_locales = layout.shop_markets.unsettled_locales()
        self._follows_shop_markets = bool(self._unsettled_locales) or any(m.market for m in plan.locales.values())
        self._base_url = layout.platform.image_base_url or plan.image_base_url
        self._particular_markets = {
            code: market for code, market in plan.locales.items() if _differs(market) or code in self._unsettled_locales
        }
        self._has_scenes = any(template.scenes for template in plan.templates.values())
        self._states_contents = any(column.startswith("unit_pric") for column in layout.extra_columns)
        self.doubtful_item_ids: set[str] = set()

    def candidates(self, families: list[Family]) -> list[Candidate]:
        if self._plan.video_per_picture:
            families = [part for family in families for part in self._by_picture(family)]
        self.doubtful_item_ids = items.doubtful_item_ids(families)
        return [self._candidate(family) for family in families]

    def _candidate(self, family: Family) -> Candidate:
        head = family.head
        product = self._described(family)
        candidate = Candidate(product, family)
        if not head.only_translated:
            self._list(candidate, product, family, self._plan.tax_rate, Action.ROW_INVALID)
        for number, fault in _faults(family):
            candidate.report(number, *fault, Action.ROW_INVALID)
            product.price = None
        translated = head.translations or any(row.translations for row in family.variants)
        for code, market in (self._plan.locales if translated else self._particular_markets).items():
            self._add_market(candidate, code, market)
        if head.only_translated:
            _promote_a_market(candidate)
        elif cause := family.why_hidden:
            candidate.skip()
            reason = "the shop does not show this product; publish it to give it videos"
            candidate.report(head.number, *cause, reason, Action.SKIPPED)
        elif self._follows_shop_markets and len(product.markets) == len(self._plan.locales):
            _take_a_markets_price(candidate)
        return candidate

    def _described(self, family: Family) -> Product:
        head = family.head
        return Product(
            family.id,
            head.number,
            ProductStatus.VALID,
            name=one_line(head.name),
            description=plain_text(head.description) or plain_text(head.summary),
            brand=one_line(head.brand),
            category=next((path for path in categories(head, self._platform) if not path.isdigit()), ""),
            image_url=picture_url(main_picture(family), self._base_url),
            whole=family.whole,
            global_id=f"gid://shopify/Product/{number}" if (number := self._shop_id(head)) else "",
            more_image_urls=further_pictures(family, self._base_url) if self._has_scenes else (),
            extra={key: plain_text(str(cell)) for key, cell in head.extra.items()},
        )

    def _shop_id(self, head: Row) -> str | None:
        return head.extra.get(SHOP_PRODUCT_ID) if self._plan.reads_shopify else None

    def _list(
        self, candidate: Candidate, product: Product, family: Family, tax_rate: Decimal | None, on_bad_cell: Action
    ) -> None:
        """Give the product, or its version for one market, its item ids and its price."""
        shown = items.items_shown(family, product.image_url, self._base_url, self.doubtful_item_ids)
        try:
            offers = self._pricing.offers(family.head, family.on_sale or family.variants, tax_rate)
            product.item_ids, price = self._priced(shown, offers, self._now)
        except BadCell as bad:
            candidate.report(bad.row, bad.field, bad.value, str(bad), on_bad_cell)
            product.item_ids, price = items.listable_ids(shown), None
        self.feed_ids.give(product, family, shown)
        product.price = price
        if price and not price.net and price.amount % smallest_unit(price.currency):
            reason = "the price has more decimals than its currency; correct it, or check `decimal_mark`"
            candidate.report(family.head.number, "price", str(price.amount), reason, Action.WARNING)

    def _priced(self, shown: dict[Row, str], offers: dict[Row, Offer], at: datetime) -> tuple[tuple[str, ...], Price]:
        item_ids, price = items.with_price(shown, offers, at)
        if self._states_contents:
            price = replace(price, per_unit=unit_price(price, [row for row in offers if row in shown] or offers))
        if price.until and at < price.until <= self._now + SALES_PREPARED_AHEAD:
            # A fault in a coming price is reported once that price is in force.
            with suppress(BadCell):
                price = replace(price, then=self._priced(shown, offers, price.until)[1])
        return item_ids, price

    def _add_market(self, candidate: Candidate, code: str, market: Market) -> None:
        product = candidate.product
        family = in_market(candidate.family, code, market, has_price_column=code in self._priced_markets)
        if family is None or (family is not candidate.family and family.why_hidden):
            reason = "the shop does not offer the product in this locale, so it gets no video there"
            candidate.report(product.row, "locale", code, reason, Action.WARNING)
            product.markets[code] = None
            return
        if faults := _faults(family):
            for number, fault in faults:
                candidate.report(number, *fault, Action.EXPANSION_INVALID)
            product.markets[code] = None
            return
        has_own_rows = family is not candidate.family
        local = self._described(family) if has_own_rows else replace(product, markets={})
        if has_own_rows or market.tax_rate is not None:
            tax_rate = self._plan.tax_rate if market.tax_rate is None else market.tax_rate
            self._list(candidate, local, family, tax_rate, Action.WARNING)
        is_in_another_currency = local.price and market.currency and local.price.currency not in (market.currency, None)
        if is_in_another_currency or code in self._unsettled_locales:
            local.price = None
        if has_own_rows or (local.price, local.item_ids) != (product.price, product.item_ids):
            product.markets[code] = local

    def _by_picture(self, family: Family) -> Iterator[Family]:
        """The variants of each picture as a family of their own, named after the picture's file."""
        if not family.variants:
            yield family
            return
        main = picture_key(picture_url(main_picture(family), self._base_url))
        by_picture = defaultdict(list)
        for row in family.on_sale or family.variants:
            by_picture[variant_picture_key(row, self._base_url) or main].append(row)
        names = Counter(map(picture_name, by_picture))
        for picture, variants in sorted(by_picture.items()):
            if picture == main:
                yield replace(family, variants=variants)
                continue
            name = picture_name(picture)
            suffix = name if name and names[name] == 1 else sha256(picture.encode()).hexdigest()[:8]
            yield Family(family.id and f"{family.id}--{suffix}", _head_for(family, variants), variants, whole=family.id)


def _head_for(family: Family, variants: list[Row]) -> Row:
    first = min(variants, key=variant_order)
    head = family.head.but(image_url=first.variant_image_url, number=first.number, name=first.name or family.head.name)
    if family.head in family.variants:
        # The head's price is that of another variant, and must not be inherited.
        head.price = head.net_price = ""
    return head


def _differs(market: Market) -> bool:
    return bool(market.currency or market.columns or market.market or market.tax_rate is not None)


def _faults(family: Family) -> list[tuple[int, tuple[str, str, str]]]:
    return [(row.number, row.fault) for row in (family.head, *family.variants, *family.gallery) if row.fault]


def _take_a_markets_price(candidate: Candidate) -> None:
    """Where no locale pays the shop's own price, the report shows the first locale's instead."""
    product = candidate.product
    if offered := [local for local in product.markets.values() if local]:
        product.price, product.item_ids, product.feed_ids = offered[0].price, offered[0].item_ids, offered[0].feed_ids
    elif product.status is ProductStatus.VALID:
        candidate.skip()
        reason = "the shop sells this product in none of the plan's markets; include it in one to give it videos"
        candidate.report(product.row, "market", "", reason, Action.SKIPPED)


def _promote_a_market(candidate: Candidate) -> None:
    """A product with nothing but per-locale rows is represented by the most complete of them."""
    product = candidate.product
    offered = [local for local in product.markets.values() if local]
    if not offered and any(found.action is Action.EXPANSION_INVALID for found in candidate.findings):
        product.status = ProductStatus.INVALID
        return
    if not offered:
        candidate.skip()
        reason = "the product has no live row for any of the plan's locales; add one to give it videos"
        candidate.report(product.row, "locale", ", ".join(candidate.family.head.translations), reason, Action.SKIPPED)
        return
    best = min(offered, key=lambda local: (not local.name, not local.image_url, not local.price))
    candidate.product = replace(best, row=product.row, status=product.status, markets=product.markets)
    if not best.price:
        reason = "the product has no usable price in any of the plan's locales; correct its price or currency"
        candidate.report(best.row, "price", "", reason, Action.ROW_INVALID)


def categories(row: Row, platform: Platform) -> list[str]:
    """Each category as a path such as `Clothing > Shirts`."""
    separator = platform.category_separator
    if not row.category or not separator:
        return [one_line(row.category)]
    paths = re.split(rf"(?<!\\){separator}", one_line(row.category))
    return [" > ".join(map(str.strip, path.replace(f"\\{separator}", separator).split(">"))) for path in paths]
