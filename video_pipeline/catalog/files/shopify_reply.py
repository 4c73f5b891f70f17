"""The reply to our bulk query of a Shopify shop, as the table that the shop would export, with more columns."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from video_pipeline.catalog.files.json_lines import json_records
from video_pipeline.catalog.files.named_records import NamedRecord
from video_pipeline.catalog.problems import Unreadable
from video_pipeline.plan.feed_ids import id_patterns
from video_pipeline.plan.model import PRIMARY_MARKET, Plan

SHOPIFY_REPLY_START = b'{"shopify": {"currency"'
_OF_LANGUAGE = {"name": "Title", "description": "Body (HTML)"}
_OF_COUNTRY = {
    "price": "Price",
    "compare_at_price": "Compare At Price",
    "currency": "Currency",
    "published": "Included",
}
_TEXT_KEYS = {"title": "Title", "body_html": "Body (HTML)"}
_NOT_WHOLE = "the shop's reply is not whole; import it again"

Fields = dict[str, Any]


class ShopifyReply:
    """A child's line may come anywhere in the file, so all lines are read before the first row is made."""

    def __init__(self, data: bytes) -> None:
        lines: Iterator[tuple[int, Any]] = json_records(data, "utf-8")
        _, first = next(lines)
        self._heading = first["shopify"]
        if self._heading.keys() != {"currency", "locales", "products"}:
            raise Unreadable(_NOT_WHOLE, row=1)
        self._products: list[tuple[int, Any]] = []
        self._children: dict[object, list[tuple[int, Any]]] = defaultdict(list)
        for number, line in lines:
            (self._children[line["__parentId"]] if "__parentId" in line else self._products).append((number, line))
        if len(self._products) != int(self._heading["products"]):
            raise Unreadable(_NOT_WHOLE)

    def plan_with_its_columns(self, plan: Plan) -> Plan:
        """As if the plan had named the shop's currency, and the columns that this reply has for each locale."""
        locales = {}
        for code, market in plan.locales.items():
            if code not in self._heading["locales"]:
                raise Unreadable("the shop was not asked for this locale; import it anew", field="locales", value=code)
            shopper = self._heading["locales"][code]
            headers = (_OF_LANGUAGE if shopper["language"] else {}) | (_OF_COUNTRY if shopper["country"] else {})
            columns = {field: f"{header} in {code}" for field, header in headers.items()} | market.columns
            locales[code] = market.model_copy(update={"market": PRIMARY_MARKET, "columns": columns})
        columns = {"in_stock": "Available For Sale"} | plan.columns
        # Only then, since a variant without a SKU becomes an item of its own, which it is not in the shop's CSV.
        if any("_id}" in (pattern or "") for pattern in id_patterns(plan, "shopify").values()):
            columns["platform_id"] = "Variant ID"
        return plan.model_copy(update={"currency": self._heading["currency"], "locales": locales, "columns": columns})

    def records(self) -> Iterator[NamedRecord]:
        """A row's number is the line of its product, variant or picture."""
        for number, product in self._products:
            try:
                yield from self._rows_of(number, product)
            except (LookupError, TypeError, AttributeError):
                raise Unreadable(_NOT_WHOLE, row=number) from None
            product.clear()
        if self._children:
            raise Unreadable(_NOT_WHOLE)

    def _rows_of(self, number: int, product: Any) -> Iterator[NamedRecord]:
        children = self._children.pop(product["id"])
        variants = sorted((each for each in children if "sku" in each[1]), key=lambda each: int(each[1]["position"]))
        images = [each for each in children if each[1].get("__typename") == "MediaImage"]
        featured = product["featuredMedia"] and product["featuredMedia"]["id"]
        images.sort(key=lambda each: each[1]["id"] != featured)
        # While the main picture is being processed, another must not be taken for it and bought a clip.
        pictures = [each for each in images if each[1]["image"]] if images and images[0][1]["image"] else []
        urls = {picture["id"]: picture["image"]["url"] for _, picture in pictures}
        if not variants:
            raise Unreadable(_NOT_WHOLE, row=number)
        for position, (variant, picture) in enumerate(zip_longest(variants, pictures), 1):
            row = {"Handle": product["handle"], "Image Src": "", "Image Position": ""}
            if picture:
                row |= {"Image Src": urls[picture[1]["id"]], "Image Position": position}
            if variant:
                row |= self._of_variant(variant[1], urls) | {"Product ID": _number_in(product["id"])}
            yield (number, row | self._of_product(product)) if position == 1 else ((variant or picture)[0], row)

    def _of_product(self, product: Any) -> Fields:
        row = {
            "Title": product["title"],
            "Body (HTML)": product["descriptionHtml"],
            "Vendor": product["vendor"],
            "Product Category": product["category"] and product["category"]["fullName"],
            "Type": product["productType"],
            "Tags": product["tags"],
            "Published": product["publishedAt"] is not None,
            "Status": product["status"].lower(),
        }
        for code, shopper in self._heading["locales"].items():
            if country := shopper["country"]:
                row[f"Included in {code}"] = product[f"offered_{country}"]
            if language := shopper["language"]:
                texts = {each["key"]: each["value"] for each in product[f"texts_{language.replace('-', '_')}"]}
                row |= {f"{header} in {code}": texts.get(key) for key, header in _TEXT_KEYS.items()}
        return row

    def _of_variant(self, variant: Any, urls: dict[str, str]) -> Fields:
        own_pictures = (urls.get(media["id"]) for _, media in self._children.pop(variant["id"], ()))
        measure = variant["unitPriceMeasurement"] or {}
        row = {
            "Variant ID": _number_in(variant["id"]),
            "Variant SKU": variant["sku"],
            "Variant Barcode": variant["barcode"],
            "Variant Price": variant["price"],
            "Variant Compare At Price": variant["compareAtPrice"],
            "Variant Image": next(filter(None, own_pictures), None),
            "Available For Sale": variant["availableForSale"],
            "Unit Price Total Measure": _plain_number(measure.get("quantityValue")),
            "Unit Price Total Measure Unit": measure.get("quantityUnit"),
            "Unit Price Base Measure": measure.get("referenceValue"),
            "Unit Price Base Measure Unit": measure.get("referenceUnit"),
        }
        for place, option in enumerate(variant["selectedOptions"], 1):
            row |= {f"Option{place} Name": option["name"], f"Option{place} Value": option["value"]}
        for code, shopper in self._heading["locales"].items():
            if country := shopper["country"]:
                price, before = (variant[f"prices_{country}"][name] for name in ("price", "compareAtPrice"))
                row[f"Price in {code}"] = _plain_number(price["amount"])
                row[f"Compare At Price in {code}"] = before and _plain_number(before["amount"])
                row[f"Currency in {code}"] = price["currencyCode"]
        return row


def _number_in(global_id: str) -> str:
    return global_id.rpartition("/")[2]


def _plain_number(digits: str | None) -> float | None:
    """Shopify writes 1,980 yen as `1980.0`."""
    return None if digits is None else float(digits)
