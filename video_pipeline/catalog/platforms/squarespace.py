"""Squarespace's product export."""

from video_pipeline.catalog.folding import Family, by_position
from video_pipeline.catalog.platforms.platform import Platform
from video_pipeline.catalog.row import Row


def _adapt(row: Row) -> None:
    if not row.name and not row.platform_id:
        row.row_type = "variant"
    if row.extra.get("on_sale", "").lower() != "yes":
        row.sale_price = ""


def _fold(rows: list[Row]) -> list[Family]:
    families = by_position(rows)
    for family in families:
        family.variants.append(family.head)  # The product's row is also its first variant.
    return families


SQUARESPACE = Platform(
    "squarespace",
    signature=("Product ID [Non Editable]", "Title", "Hosted Image URLs"),
    columns={
        "id": "SKU",
        "platform_id": "Product ID [Non Editable]",
        "name": "Title",
        "description": "Description",
        "category": "Categories",
        "price": "Price",
        "sale_price": "Sale Price",
        "image_url": "Hosted Image URLs",
        "published": "Visible",
        "quantity": "Stock",
    },
    fold=_fold,
    adapt=_adapt,
    decimal_mark=".",
    category_separator=",",
)
