"""The ids under which a feed lists items. Videos attach only where they equal those of the platform's catalog."""

import re

from video_pipeline.plan.model import Plan, Platform

# By the shop's platform, what its channel apps call an item at each ad platform.
CHANNEL_APPS: dict[str, dict[Platform, str]] = {
    "shopify": {"google": "shopify_ZZ_{product_id}_{variant_id}", "meta": "{variant_id}", "tiktok": "{variant_id}"},
    "woocommerce": {"google": "gla_{variant_id}", "meta": "{variant_id}", "tiktok": "{sku}"},
}
HOW_TO_CHOOSE = (
    "set this feed's `id`. Use `channel_app` if the shop's own app fills the platform's catalog, `sku` if that "
    "catalog lists your SKUs, or else a pattern. `check --match FILE` compares the ids with the platform's export"
)


def id_patterns(plan: Plan, shop_platform: str) -> dict[Platform, str | None]:
    """For the feeds that do not list SKUs. None where the shop's platform has no channel app that we know."""
    apps = CHANNEL_APPS.get(shop_platform, {})
    chosen = {feed: choice.id for feed, choice in plan.feeds.items() if not choice.lists_skus}
    return {feed: apps.get(feed) if pattern == "channel_app" else pattern for feed, pattern in chosen.items()}


def fields_in(pattern: str) -> list[str]:
    return re.findall(r"\{(\w+)\}", pattern)


def unchosen_feeds(plan: Plan, shop_platform: str | None) -> list[Platform]:
    """Those that list SKUs only because the plan says nothing, although a channel app would use other ids."""
    return [feed for feed, choice in plan.feeds.items() if choice.id is None and shop_platform in CHANNEL_APPS]
