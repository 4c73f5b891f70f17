"""The shop's whole catalog, by a bulk query. One that failed or is partial is never given."""

import json
from collections.abc import Iterable
from typing import Any

from video_pipeline.net.download import DownloadError, Limits, download
from video_pipeline.plan.model import Plan
from video_pipeline.shopify.client import Shop
from video_pipeline.shopify.markets import Shopper, shoppers

_CURRENCY = "{ shop { currencyCode } }"
_START = """mutation ($query: String!) {
  bulkOperationRunQuery(query: $query, groupObjects: false) { bulkOperation { id } userErrors { code message } }
}"""
_PROGRESS = "query ($id: ID!) { bulkOperation(id: $id) { status errorCode url rootObjectCount } }"
_PRODUCTS = """{
  products { edges { node {
    id handle status publishedAt title descriptionHtml vendor productType tags category { fullName }
    featuredMedia { id } %(of_products)s
    media { edges { node { __typename id ... on MediaImage { image { url } } } } }
    variants { edges { node {
      id position sku barcode price compareAtPrice availableForSale selectedOptions { name value }
      unitPriceMeasurement { quantityValue quantityUnit referenceValue referenceUnit } %(of_variants)s
      media { edges { node { id } } }
    } } }
  } } }
}"""
_PRICES = "{ price { amount currencyCode } compareAtPrice { amount } }"
_BUSY = ("OPERATION_IN_PROGRESS", "LIMIT_REACHED")
_LONGEST_PAUSE_SECONDS = 15
_PATIENCE_HOURS = 4
_DOWNLOAD_SECONDS = 1800


def export_products(shop: Shop, plan: Plan, max_bytes: int) -> bytes:
    """Shopify's JSON Lines as they came, after one line of ours that says how to read them."""
    currency, by_locale = shop.call(_CURRENCY)["shop"]["currencyCode"], shoppers(shop, plan)
    deadline = shop.clock.seconds() + _PATIENCE_HOURS * 3600
    operation = _completed(shop, _start(shop, _bulk_query(by_locale.values()), deadline), deadline)
    if not operation["url"]:
        raise shop.error("the shop has no products", "Check the shop's name in `source`")
    heading = {
        "currency": currency,
        "locales": {code: shopper._asdict() for code, shopper in by_locale.items()},
        "products": int(operation["rootObjectCount"]),
    }
    data = bytearray(f"{json.dumps({'shopify': heading})}\n".encode())
    try:
        download(shop.storage, operation["url"], data.extend, Limits(max_bytes, _DOWNLOAD_SECONDS))
    except DownloadError as error:
        raise shop.error(f"the catalog could not be fetched: {error}", "Import it again") from None
    return bytes(data)


def _bulk_query(everyone: Iterable[Shopper]) -> str:
    countries, languages = (sorted(set(filter(None, each))) for each in zip(*everyone, strict=True))
    offered = [f"offered_{each}: publishedInContext(context: {{country: {each}}})" for each in countries]
    priced = [f"prices_{each}: contextualPricing(context: {{country: {each}}}) {_PRICES}" for each in countries]
    texts = [f'texts_{each.replace("-", "_")}: translations(locale: "{each}") {{ key value }}' for each in languages]
    return _PRODUCTS % {"of_products": " ".join([*offered, *texts]), "of_variants": " ".join(priced)}


def _start(shop: Shop, query: str, deadline: float) -> str:
    """Returns the operation's id. After a lost reply a second one runs, which only reads."""
    while True:
        started = shop.call(_START, query=query)["bulkOperationRunQuery"]
        if not started["userErrors"]:
            return str(started["bulkOperation"]["id"])
        refusal = started["userErrors"][0]
        if refusal["code"] not in _BUSY or shop.clock.seconds() > deadline:
            raise shop.error(f"the bulk query was refused: {refusal['message']}", "Check the plan's `locales`")
        shop.clock.sleep(_LONGEST_PAUSE_SECONDS)


def _completed(shop: Shop, operation_id: str, deadline: float) -> Any:
    pause = 0.5
    while (operation := shop.call(_PROGRESS, id=operation_id)["bulkOperation"])["status"] in ("CREATED", "RUNNING"):
        if shop.clock.seconds() > deadline:
            raise shop.error(f"the bulk query has not ended after {_PATIENCE_HOURS} hours", "Import it again")
        shop.clock.sleep(pause)
        pause = min(1.5 * pause, _LONGEST_PAUSE_SECONDS)
    if operation["errorCode"] == "ACCESS_DENIED":
        raise shop.error(
            "the bulk query was denied access",
            "Give the app `read_products`, `read_publications` and `read_translations`",
        )
    if operation["status"] != "COMPLETED":
        cause = " ".join(filter(None, (operation["status"], operation["errorCode"])))
        raise shop.error(f"the bulk query ended as {cause}, so nothing was imported", "Import it again")
    return operation
