"""Each item's id in the feeds that do not list SKUs."""

from collections.abc import Collection, Mapping

from video_pipeline.catalog.folding import Family
from video_pipeline.catalog.layout import Layout
from video_pipeline.catalog.problems import finding
from video_pipeline.catalog.product import Product
from video_pipeline.catalog.row import Row
from video_pipeline.findings import Action, Finding
from video_pipeline.plan.feed_ids import CHANNEL_APPS, fields_in, id_patterns
from video_pipeline.plan.model import Plan

_WHERE_TO_GET_IDS = {
    "shopify": "Shopify's CSV has no numeric ids; read the shop itself, with `source: shopify://SHOP`",
    "woocommerce": "export the products again with their `ID` column",
}
_ELSEWHERE = "use {sku}, or {variant_id} with `columns: {platform_id: ...}`"


class FeedIds:
    def __init__(self, layout: Layout, plan: Plan) -> None:
        shop = layout.platform.name
        # WooCommerce's export names a variation's product by that product's own row.
        at_hand = {"sku", *(["variant_id"] if "platform_id" in layout.header_by_field else [])}
        if "product_id" in layout.extra_columns or (shop == "woocommerce" and "variant_id" in at_hand):
            at_hand.add("product_id")
        self._patterns: dict[str, tuple[str, list[str]]] = {}
        self.findings: list[Finding] = []
        for feed, pattern in id_patterns(plan, shop).items():
            if pattern is None:
                known = " and ".join(CHANNEL_APPS)
                self._stop(feed, shop, f"channel apps are known only for {known}; set `id` to `sku` or a pattern")
            elif not at_hand.issuperset(fields_in(pattern)):
                where = _WHERE_TO_GET_IDS.get(shop, _ELSEWHERE)
                self._stop(feed, pattern, f"the source lacks the shop's own id of each item: {where}")
            else:
                self._patterns[feed] = pattern, fields_in(pattern)
        # For the other feeds, a variant without a SKU is an item of its own. That must not change the ids of these.
        has_items_without_skus = plan.reads_shopify and "variant_id" in at_hand
        self._sku_feeds = [feed for feed, choice in plan.feeds.items() if choice.lists_skus and has_items_without_skus]

    def give(self, product: Product, family: Family, shown: Mapping[Row, str]) -> None:
        """An item that lacks a part of a feed's pattern is left out of that feed."""
        if not self._patterns:
            return
        rows = {item_id: row for row, item_id in shown.items()}
        parts = {item_id: _parts(family, rows[item_id], item_id) for item_id in product.item_ids}
        product.feed_ids = {
            feed: {item_id: pattern.format_map(own) for item_id, own in parts.items() if all(map(own.get, fields))}
            for feed, (pattern, fields) in self._patterns.items()
        } | {feed: _skus(family, rows, product.item_ids) for feed in self._sku_feeds}

    def _stop(self, feed: str, value: str, reason: str) -> None:
        self.findings.append(finding(None, f"feeds.{feed}.id", value, reason, Action.STOP_IMPORT))


def _parts(family: Family, row: Row, item_id: str) -> dict[str, str]:
    return {
        "sku": item_id,
        "variant_id": row.platform_id,
        "product_id": row.extra.get("product_id") or family.head.platform_id,
    }


def _skus(family: Family, rows: Mapping[str, Row], item_ids: Collection[str]) -> dict[str, str]:
    """As the shop's CSV gives them: a product with no SKU at all goes by its handle."""
    if all(row.id == row.platform_id for row in family.variants):
        return dict.fromkeys(item_ids, family.id)
    return {item_id: item_id for item_id in item_ids if item_id != rows[item_id].platform_id}
