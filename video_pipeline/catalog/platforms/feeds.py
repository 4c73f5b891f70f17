"""Product feeds for Google Merchant Center and Meta."""

from dataclasses import replace

from video_pipeline.catalog.platforms.platform import Platform
from video_pipeline.catalog.row import Row


def _adapt(row: Row) -> None:
    if row.sale_from and not row.sale_to:
        # The period is `start/end`, and a spreadsheet may have put slashes inside the two dates as well.
        parts = row.sale_from.split("/")
        middle = len(parts) // 2
        row.sale_from, row.sale_to = "/".join(parts[:middle]).strip(), "/".join(parts[middle:]).strip()


GOOGLE_MERCHANT = Platform(
    "google_merchant",
    signature=("id", "title", "price", "image_link"),
    columns={
        "id": "id",
        "group": "item_group_id",
        "locale": "locale",
        "name": "title",
        "description": "description",
        "brand": "brand",
        "category": "product_type|google_product_category",
        "price": "price",
        "currency": "currency",
        "sale_price": "sale_price",
        "sale_from": "sale_price_effective_date",
        "image_url": "image_link",
        "status": "status",
        "visibility": "visibility",
        "in_stock": "availability",
    },
    adapt=_adapt,
)

META = replace(
    GOOGLE_MERCHANT,
    name="meta",
    signature=(*GOOGLE_MERCHANT.signature, "fb_product_category|quantity_to_sell_on_facebook|video[0].url|status"),
)
