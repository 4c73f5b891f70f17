"""What reading a catalog gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from types import MappingProxyType

from video_pipeline.findings import Finding

NO_FEED_IDS: Mapping[str, dict[str, str]] = MappingProxyType({})
SHOP_PRODUCT_ID = "product_id"
"""The column that holds Shopify's own id of a product."""


class ProductStatus(StrEnum):
    VALID = "valid"
    SKIPPED = "skipped"
    """A draft, or left out by `select`."""
    INVALID = "invalid"


@dataclass(frozen=True, slots=True)
class UnitPrice:
    amount: Decimal
    unit: str
    """Such as `kg` or `100 ml`."""


@dataclass(frozen=True, slots=True)
class Price:
    amount: Decimal
    """What the shopper pays now: the lowest price among the product's `item_ids` that can be bought."""
    regular: Decimal
    """The lowest price among those before any sale, so that no item's discount is overstated."""
    currency: str | None
    varies: bool = False
    """Some of them cost more than `amount`."""
    net: bool = False
    """Tax is still to be added, as the plan states no `tax_rate`."""
    until: datetime | None = None
    """When a dated sale next starts or ends."""
    lowest_prior: Decimal | None = None
    """The lowest price of the 30 days before the present reduction, if there is one and that is known."""
    per_unit: UnitPrice | None = None
    then: "Price | None" = None
    """The price from `until` on, if that is soon."""


@dataclass(slots=True)
class Product:
    id: str
    row: int
    status: ProductStatus
    name: str = ""
    description: str = ""
    brand: str = ""
    category: str = ""
    price: Price | None = None
    image_url: str = ""
    """An http(s) URL, or else a path as written, which the import looks for under the plan's folder."""
    more_image_urls: tuple[str, ...] = ()
    """Its further pictures, in the shop's order. Read only for a plan that has scenes."""
    templates: tuple[str, ...] | None = None
    """The names of those that take it. None if all do."""
    item_ids: tuple[str, ...] = ()
    """The ids under which feeds may list the product's videos: the picture and price are true of each. Sorted."""
    feed_ids: Mapping[str, dict[str, str]] = field(default_factory=lambda: NO_FEED_IDS)
    """For each feed that does not list SKUs, the id that it gives each of `item_ids`."""
    whole: str = ""
    """The id of the product that `video_per_picture` split this one from."""
    global_id: str = ""
    """Shopify's own, which outlasts a new handle."""
    extra: dict[str, str] = field(default_factory=dict)
    """Every other column, for templates, under its header in snake case."""
    markets: "dict[str, Product | None]" = field(default_factory=dict)
    """Only the locales in which the product differs; None where it is not offered."""

    def is_taken_by(self, template: str) -> bool:
        return self.templates is None or template in self.templates

    def in_locale(self, locale: str) -> "Product | None":
        return self.markets.get(locale, self)


@dataclass(slots=True)
class Catalog:
    products: list[Product]
    findings: list[Finding]
    encoding: str | None = None
    platform: str | None = None
    rows: int = 0
    columns: dict[str, str] = field(default_factory=dict)
    """The header that each field was read from."""
    extra_columns: list[str] = field(default_factory=list)
    """The keys of `Product.extra`, which a product leaves out where its cell is empty."""
