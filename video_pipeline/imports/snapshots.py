"""A product as templates see it, and as it is recorded."""

from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from functools import cache, lru_cache

from babel.numbers import format_currency

from video_pipeline.catalog.product import SHOP_PRODUCT_ID, Catalog, Product
from video_pipeline.errors import did_you_mean
from video_pipeline.hashing import canonical_json
from video_pipeline.imports.recipes import CompiledPlan
from video_pipeline.masking import mask
from video_pipeline.plan.document import Place
from video_pipeline.plan.values import parse_locale
from video_pipeline.queue.shown_prices import PRICE_FIELDS

TEXT_FIELDS = ("id", "sku", "name", "description", "brand", "category")
# What the catalog says before translation. A prompt that uses these lets all locales share one clip.
UNTRANSLATED_FIELDS = {"untranslated_name": "name", "untranslated_description": "description"}
OWN_TEXTS = ("prompt", "headline", "footer")

_locale = cache(parse_locale)


def columns_used(compiled: CompiledPlan, catalog: Catalog) -> list[str]:
    """The catalog's other columns that the plan names. The rest, which may hold cost prices, go no further."""
    offered = [*TEXT_FIELDS, *PRICE_FIELDS, *UNTRANSLATED_FIELDS, *catalog.extra_columns]
    named: dict[str, Place] = {}
    if compiled.plan.delivers_to_shopify:
        named[SHOP_PRODUCT_ID] = ("destinations", "shopify")
    for recipe in compiled.recipes:
        for wording in recipe.wordings:
            named |= {
                name.removeprefix("product."): wording.place for name in wording.names if name.startswith("product.")
            }
        limited = set(recipe.template.max_chars).difference(OWN_TEXTS)
        named |= {name: ("templates", recipe.name, "max_chars", name) for name in limited}
        if compiled.plan.reads_shopify:
            in_prompt = (name for name, own in UNTRANSLATED_FIELDS.items() if f"product.{own}" in recipe.prompt.names)
            named |= dict.fromkeys(in_prompt, recipe.prompt.place)
    for name, place in named.items():
        if name not in offered:
            hint = did_you_mean(name, offered) or f" It has {', '.join(offered[:40])}."
            raise compiled.plan.origin.error(place, f"the catalog's products have no `{name}`.{hint}")
    return sorted(set(named).difference(TEXT_FIELDS, PRICE_FIELDS))


def add_untranslated(local: Product, product: Product, columns: Collection[str]) -> None:
    """Give the product as it stands in a locale the untranslated texts that the plan uses."""
    for column in UNTRANSLATED_FIELDS.keys() & columns:
        local.extra = {column: getattr(product, UNTRANSLATED_FIELDS[column])} | local.extra


def template_values(product: Product, locale: str, columns: Collection[str]) -> dict[str, object]:
    """The price's fields are absent unless `price_problem` is None."""
    values: dict[str, object] = {
        "locale": locale,
        "language": _language(locale),
        "product.id": product.id,
        "product.sku": product.id,
        "product.name": product.name,
        "product.description": product.description,
        "product.brand": product.brand,
        "product.category": product.category,
    }
    for column in columns:
        values[f"product.{column}"] = product.extra.get(column, "")
    if (price := product.price) and price.currency and not price.net:
        values["product.price"] = formatted_price(price.amount, price.currency, locale)
        values["product.regular_price"] = formatted_price(price.regular, price.currency, locale)
        values["product.currency"] = price.currency
        values["product.price_varies"] = price.varies
        values["product.on_sale"] = price.amount < price.regular
    return values


def without_translations(values: Mapping[str, object]) -> dict[str, object]:
    """For prompts from a Shopify shop. Its CSV has no translations, and its clips must not be bought again."""
    names = ((f"product.{own}", f"product.{untranslated}") for untranslated, own in UNTRANSLATED_FIELDS.items())
    return {**values, **{own: values[untranslated] for own, untranslated in names if untranslated in values}}


def price_problem(product: Product, locale: str) -> str | None:
    """Why this product's price may not be shown."""
    if product.price is None:
        return f"there is no price for {locale}; give it a price column or a `market`, as prices are never converted"
    if product.price.currency is None:
        return "the price has no currency; set `currency` in the plan"
    if product.price.net:
        return "the price is net of tax; set `tax_rate` in the plan"
    return None


def snapshot_json(product: Product, image_sha256: str, columns: Collection[str], further: Sequence[str] = ()) -> str:
    price = product.price
    # Left out where they are empty, so that they change no other product's snapshot.
    rarer = {
        "further_pictures": further,
        "templates": product.templates,
        "feed_ids": product.feed_ids,
        "lowest_prior_price": price and price.lowest_prior and f"{price.lowest_prior.normalize():f}",
        "unit_price": price and price.per_unit and f"{price.per_unit.amount:f} / {price.per_unit.unit}",
    }
    return canonical_json(
        {
            "id": product.id,
            "name": product.name,
            "description": product.description,
            "brand": product.brand,
            "category": product.category,
            "price": price and f"{price.amount.normalize():f}",
            "regular_price": price and f"{price.regular.normalize():f}",
            "currency": price and price.currency,
            "price_varies": price and price.varies,
            "price_until": price and price.until and price.until.isoformat(),
            "image_url": mask(product.image_url),
            "image_sha256": image_sha256,
            "item_ids": product.item_ids,
            "columns": {column: mask(product.extra.get(column, "")) for column in columns},
            **{name: value for name, value in rarer.items() if value},
        }
    )


@lru_cache(maxsize=2**16)
def formatted_price(amount: Decimal, currency: str | None, locale: str) -> str:
    return format_currency(amount, currency or "", locale=_locale(locale))


@cache
def _language(locale: str) -> str:
    parsed = _locale(locale)
    return (parsed and parsed.get_language_name("en")) or locale
