"""Shopify's product export, with the older or the newer header."""

from video_pipeline.catalog.folding import by_handle
from video_pipeline.catalog.platforms.platform import Platform
from video_pipeline.catalog.row import Row


def _adapt(row: Row) -> None:
    extra = row.extra
    if row.category == "Uncategorized":
        row.category = extra.get("type", "")
    tracked = extra.get("variant_inventory_tracker") or extra.get("inventory_tracker")
    policy = extra.get("variant_inventory_policy") or extra.get("continue_selling_when_out_of_stock", "")
    if not tracked or policy.lower() in ("continue", "true"):
        row.quantity = ""


SHOPIFY = Platform(
    "shopify",
    signature=("Handle|URL handle", "Title", "Variant Price|Price", "Body (HTML)|Image Src|Product image URL"),
    columns={
        "group": "Handle|URL handle",
        "id": "Variant SKU|SKU",
        "name": "Title",
        "description": "Body (HTML)|Description",
        "brand": "Vendor",
        "category": "Product Category|Type",
        "price": "Variant Price|Price",
        "compare_at_price": "Variant Compare At Price|Compare-at price",
        "image_url": "Image Src|Product image URL",
        "image_position": "Image Position",
        "variant_image_url": "Variant Image|Variant image URL",
        "published": "Published|Published on online store",
        "status": "Status",
        "quantity": "Variant Inventory Qty|Inventory quantity",
    },
    fold=by_handle(is_variant=lambda row: row.has_price or row.id),
    adapt=_adapt,
    decimal_mark=".",
)
