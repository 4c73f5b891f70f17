"""The layouts that are recognised by their headers."""

from collections.abc import Iterable

from video_pipeline.catalog.platforms.bigcommerce import BIGCOMMERCE
from video_pipeline.catalog.platforms.feeds import GOOGLE_MERCHANT, META
from video_pipeline.catalog.platforms.magento import MAGENTO
from video_pipeline.catalog.platforms.plain import PLAIN
from video_pipeline.catalog.platforms.platform import Platform, spellings
from video_pipeline.catalog.platforms.prestashop import PRESTASHOP
from video_pipeline.catalog.platforms.rakuten import RAKUTEN
from video_pipeline.catalog.platforms.shopify import SHOPIFY
from video_pipeline.catalog.platforms.squarespace import SQUARESPACE
from video_pipeline.catalog.platforms.wix import WIX
from video_pipeline.catalog.platforms.woocommerce import WOOCOMMERCE
from video_pipeline.catalog.text import header_key

# The first match wins: Meta's feed is Google's with more columns, and the plain layout matches anything.
PLATFORMS = (
    SHOPIFY,
    WOOCOMMERCE,
    MAGENTO,
    PRESTASHOP,
    BIGCOMMERCE,
    WIX,
    RAKUTEN,
    SQUARESPACE,
    META,
    GOOGLE_MERCHANT,
    PLAIN,
)
KNOWN_HEADERS = frozenset(
    key for platform in PLATFORMS for headers in platform.columns.values() for key in spellings(headers)
)


def recognise(headers: Iterable[str]) -> Platform:
    keys = set(map(header_key, headers))
    return next(platform for platform in PLATFORMS if platform.matches(keys))
