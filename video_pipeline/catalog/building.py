"""Turns the rows of one product into a Product, with its price, its picture and its markets."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Set
from dataclasses import dataclass, field, replace
from decimal import Decimal
from hashlib import sha256

from video_pipeline.catalog.folding import Family, variant_order
from video_pipeline.catalog.markets import in_market
from video_pipeline.catalog.pictures import main_picture, picture_key, picture_name, picture_url
from video_pipeline.catalog.platforms.platform import Platform
from video_pipeline.catalog.prices.amounts import smallest_unit
from video_pipeline.catalog.prices.pricing import Pricing
from video_pipeline.catalog.problems import BadCell, finding
from video_pipeline.catalog.product import Price, Product, ProductStatus
from video_pipeline.catalog.row import Row
from video_pipeline.catalog.text import one_line, plain_text
from video_pipeline.findings import Action, Finding
from video_pipeline.plan.model import Market, Plan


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
    def __init__(self, platform: Platform, plan: Plan, pricing: Pricing, priced_markets: Set[str]) -> None:
        self._platform, self._plan, self._pricing, self._priced_markets = platform, plan, pricing, priced_markets
        self._base_url = platform.image_base_url or plan.image_base_url
        self._particular_markets = {code: market for code, market in plan.locales.items() if _differs(market)}

    def candidates(self, family: Family) -> list[Candidate]:
        split = self._plan.video_per_picture and family.variants
        return [self._candidate(part) for part in (self._by_picture(family) if split else [family])]

    def _candidate(self, family: Family) -> Candidate:
        head = family.head
        candidate = Candidate(self._described(family), family)
        if not head.only_translated:
            candidate.product.price = self._price(candidate, family, self._plan.tax_rate, Action.ROW_INVALID)
        for row in dict.fromkeys((head, *family.variants, *family.gallery)):
            if row.fault:
                candidate.report(row.number, *row.fault, Action.ROW_INVALID)
        translated = head.translations or any(row.translations for row in family.variants)
        for code, market in (self._plan.locales if translated else self._particular_markets).items():
            self._add_market(candidate, code, market)
        if head.only_translated:
            _promote_a_market(candidate)
        elif cause := _why_hidden(family):
            candidate.skip()
            reason = "the shop does not show this product; publish it to give it videos"
            candidate.report(head.number, *cause, reason, Action.SKIPPED)
        return candidate

    def _described(self, family: Family) -> Product:
        head = family.head
        picture = picture_url(main_picture(family), self._base_url)
        return Product(
            family.id,
            head.number,
            ProductStatus.VALID,
            name=one_line(head.name),
            description=plain_text(head.description) or plain_text(head.summary),
            brand=one_line(head.brand),
            category=next((path for path in categories(head, self._platform) if not path.isdigit()), ""),
            image_url=picture,
            item_ids=self._item_ids(family, picture),
            extra={key: plain_text(str(cell)) for key, cell in head.extra.items()},
        )

    def _price(self, candidate: Candidate, family: Family, tax_rate: Decimal | None, action: Action) -> Price | None:
        try:
            price = self._pricing.price(family.head, _on_sale(family) or family.variants, tax_rate)
        except BadCell as bad:
            candidate.report(bad.row, bad.field, bad.value, str(bad), action)
            return None
        if not price.net and price.amount % smallest_unit(price.currency):
            reason = "the price has more decimals than its currency; correct it, or check `decimal_mark`"
            candidate.report(family.head.number, "price", str(price.amount), reason, Action.WARNING)
        return price

    def _add_market(self, candidate: Candidate, code: str, market: Market) -> None:
        product = candidate.product
        family = in_market(candidate.family, code, market, has_price_column=code in self._priced_markets)
        if family is None or (family is not candidate.family and _why_hidden(family)):
            reason = "the product has no live row for this locale, so it gets no video there"
            candidate.report(product.row, "locale", code, reason, Action.WARNING)
            product.markets[code] = None
            return
        if family.head.fault and not candidate.family.head.fault:
            candidate.report(family.head.number, *family.head.fault, Action.EXPANSION_INVALID)
            product.markets[code] = None
            return
        price = product.price
        if family is not candidate.family or market.tax_rate is not None:
            tax_rate = self._plan.tax_rate if market.tax_rate is None else market.tax_rate
            price = self._price(candidate, family, tax_rate, Action.WARNING)
        if price and market.currency and price.currency not in (market.currency, None):
            price = None
        if family is not candidate.family:
            local = self._described(family)
            local.price = price
            product.markets[code] = local
        elif price != product.price:
            product.markets[code] = replace(product, price=price, markets={})

    def _item_ids(self, family: Family, picture: str) -> tuple[str, ...]:
        if not any(row.id for row in family.variants):
            return (family.id,)
        main = picture_key(picture)
        others = {row.id for row in family.variants if self._own_picture(row) not in ("", main)}
        return tuple(sorted({row.id for row in _on_sale(family) if row.id} - others))

    def _own_picture(self, variant: Row) -> str:
        return variant.variant_image_url and picture_key(picture_url(variant.variant_image_url, self._base_url))

    def _by_picture(self, family: Family) -> Iterator[Family]:
        """The variants of each picture as a family of their own, named after the picture's file."""
        main = picture_key(picture_url(main_picture(family), self._base_url))
        by_picture = defaultdict(list)
        for row in _on_sale(family) or family.variants:
            by_picture[self._own_picture(row) or main].append(row)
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
    return bool(market.currency or market.columns or market.tax_rate is not None)


def _on_sale(family: Family) -> list[Row]:
    return [row for row in family.variants if not row.why_off_sale]


def _why_hidden(family: Family) -> tuple[str, str] | None:
    if family.variants and not _on_sale(family):
        return family.head.why_unlisted or family.variants[0].why_off_sale
    return family.head.why_unlisted


def _promote_a_market(candidate: Candidate) -> None:
    """A product with nothing but per-locale rows is represented by the most complete of them."""
    product = candidate.product
    offered = [local for local in product.markets.values() if local]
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
