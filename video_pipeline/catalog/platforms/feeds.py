"""Product feeds for Google Merchant Center and Meta."""

from dataclasses import replace

from video_pipeline.catalog.platforms.platform import Platform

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
        "sale_period": "sale_price_effective_date",
        "image_url": "image_link",
        "status": "status",
        "visibility": "visibility",
        "in_stock": "availability",
    },
)

META = replace(
    GOOGLE_MERCHANT,
    name="meta",
    signature=(*GOOGLE_MERCHANT.signature, "fb_product_category|quantity_to_sell_on_facebook|video[0].url|status"),
)
