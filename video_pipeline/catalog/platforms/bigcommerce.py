"""BigCommerce's product export, in the current and the legacy layout."""

import re

from video_pipeline.catalog.folding import Family, by_position, grouped
from video_pipeline.catalog.platforms.platform import Platform
from video_pipeline.catalog.row import Row, is_zero

_YES = frozenset({"true", "y", "yes", "1"})
_PRICE_RULE = re.compile(r"\[(ADD|REMOVE|FIXED)\]\s*(.*)", re.IGNORECASE)


def _adapt(row: Row) -> None:
    kind = row.row_type.lower()
    row.row_type = {"sku": "variant", "rule": "variant", "video": "image"}.get(kind, kind)
    if row.row_type == "variant":
        # Variants are numbered apart from products, so such a number could be another product's id.
        row.id = "" if row.id == row.platform_id else row.id
        _read_price_rule(row)
    if row.extra.get("inventory_tracking", row.extra.get("track_inventory")) == "none":
        row.in_stock = "1"
    if row.extra.get("image_is_thumbnail", "").lower() in _YES:
        row.image_position = "-1"
    for header, cell in row.extra.items():
        if header.startswith("product_image_is_thumbnail_") and cell.lower() in _YES:
            slot = header.rpartition("_")[2]
            files = (row.extra.get(f"product_image_{column}_{slot}") for column in ("url", "file"))
            row.image_url = next(filter(None, files), row.image_url)


def _read_price_rule(row: Row) -> None:
    if rule := _PRICE_RULE.fullmatch(row.price):
        sign = {"ADD": "+", "REMOVE": "-"}.get(rule[1].upper())
        row.price, row.surcharge = ("", sign + rule[2]) if sign else (rule[2], "")
    elif is_zero(row.price):
        row.price = ""


def _fold(rows: list[Row]) -> list[Family]:
    families = by_position(rows)
    for family in families:
        # A legacy rule gives its price and picture to the variant whose SKU it repeats.
        family.variants = [same[0].overlaid(same[-1]) for same in grouped(family.variants, lambda row: row.id)]
    return families


BIGCOMMERCE = Platform(
    "bigcommerce",
    signature=(
        "Item|Item Type",
        "Name|Product Name",
        "Price",
        "Is Visible|Product Visible?|Product Code/SKU|Image is Thumbnail",
    ),
    columns={
        "row_type": "Item|Item Type",
        "id": "SKU|Product Code/SKU",
        "platform_id": "ID|Product ID",
        "name": "Name|Product Name",
        "description": "Description|Product Description",
        "brand": "Brand Name",
        "category": "Categories|Category",
        "price": "Price",
        "sale_price": "Sale Price",
        "image_url": "Internal Image URL (Export)|Image URL (Import)|Product Image URL - 1|Product Image File - 1",
        "image_position": "Image Sort Order",
        "variant_image_url": "Variant Image URL",
        "published": "Is Visible|Product Visible?",
        "quantity": "Current Stock|Current Stock Level",
    },
    fold=_fold,
    adapt=_adapt,
    decimal_mark=".",
    category_separator=";",
)
