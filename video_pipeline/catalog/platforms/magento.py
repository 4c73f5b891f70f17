"""Magento 2's product export."""

import re

from video_pipeline.catalog.folding import Family, by_parent
from video_pipeline.catalog.platforms.platform import Platform
from video_pipeline.catalog.row import Row

_BRAND = re.compile(r'(?:^|,)(?:brand|manufacturer)=(?:"([^"]*)"|(.*?)(?=,\w+=|$))')
_CHILD = re.compile(r"(?:^|[|,])sku=([^,|]+)")
_ROOT_CATEGORY = re.compile(r"(^|,)[^,/]*/")


def _adapt(row: Row) -> None:
    if row.published == "2":
        row.published = "0"
    if row.image_url == "no_selection":
        row.image_url = ""
    if not row.brand and (brand := _BRAND.search(row.extra.get("additional_attributes", ""))):
        row.brand = brand[1] or brand[2] or ""
    row.category = _ROOT_CATEGORY.sub(r"\1", row.category).replace("/", ">")
    # A special price lasts through its final day, whatever time the cell shows.
    row.sale_to = re.sub(r"[ ,]+\d+:\d.*", "", row.sale_to)


def _fold(rows: list[Row]) -> list[Family]:
    by_sku = {row.id: row for row in rows}
    children = [
        (row, by_sku[sku])
        for row in rows
        for sku in _CHILD.findall(row.extra.get("configurable_variations", ""))
        if sku in by_sku and sku != row.id
    ]
    # A child with a page of its own stays a product, and lends its parent only a price.
    folded = {child for _, child in children if child.why_unlisted or not child.visibility}
    variants = [
        child.but(parent=parent.id) if child in folded else child.but(parent=parent.id, id="", image_url="")
        for parent, child in children
    ]
    for row in rows:
        for view in row.translations.values():
            view.sale_price = view.sale_price or row.sale_price
    return by_parent([row for row in rows if row not in folded] + variants)


MAGENTO = Platform(
    "magento2",
    signature=("sku", "attribute_set_code|store_view_code", "product_type"),
    columns={
        "id": "sku",
        "locale": "store_view_code",
        "name": "name",
        "description": "description",
        "summary": "short_description",
        "brand": "brand|manufacturer",
        "category": "categories",
        "price": "price",
        "sale_price": "special_price",
        "sale_from": "special_price_from_date|special_from_date",
        "sale_to": "special_price_to_date|special_to_date",
        "image_url": "base_image|image|small_image",
        "published": "product_online",
        "visibility": "visibility",
        "in_stock": "is_in_stock",
    },
    fold=_fold,
    adapt=_adapt,
    decimal_mark=".",
    category_separator=",",
    zero_sale_is_free=True,
)
