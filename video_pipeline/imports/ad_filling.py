"""Fills an ad's recipe in for one product: its words, its prices as shops show them, its pictures and its fonts."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from video_pipeline.ads.description import TEXT_FIELDS, Scene
from video_pipeline.ads.text.fallback import without_emoji
from video_pipeline.catalog.product import Price
from video_pipeline.imports.ad_recipes import AdRecipe, SceneRecipe
from video_pipeline.imports.brand_files import BrandFiles, Fonts
from video_pipeline.imports.price_ranges import IN_ANY_LANGUAGE, from_pattern, without_doubling
from video_pipeline.imports.prior_prices import is_in_europe, price_to_strike
from video_pipeline.imports.snapshots import formatted_price
from video_pipeline.plan.wording import Wording

PRICE, REGULAR, ON_SALE, VARIES = "product.price", "product.regular_price", "product.on_sale", "product.price_varies"
AMOUNTS = (PRICE, REGULAR)
# Columns that state a reduction from the regular price, and cannot be restated against another.
DISCOUNTS = frozenset({"product.discount_percent", "product.discount", "product.discount_value"})


class FilledAd(NamedTuple):
    scenes: tuple[Scene, ...]
    fonts: Fonts
    values: Mapping[str, object]
    """As the ad states them, which for a reduction may differ from the prompt's."""
    lacks_prior_price: bool
    """It would show a reduction, if the price before it were known."""
    emoji_left_out: str
    undrawable: tuple[str, str] | None
    """The name of a text, and its characters that no font has."""


class AdFiller:
    def __init__(self, recipe: AdRecipe, locale: str, files: BrandFiles) -> None:
        self._recipe, self._locale, self._files = recipe, locale, files
        self._face = files.typeface(recipe.fonts)
        self._states_price = not recipe.names.isdisjoint((*AMOUNTS, ON_SALE, *DISCOUNTS))
        self._from = from_pattern(locale) if files.can_draw(recipe.fonts, from_pattern(locale)) else IN_ANY_LANGUAGE

    def fill(self, values: Mapping[str, object], price: Price | None, pictures: Sequence[str]) -> FilledAd:
        """Raises WordingError."""
        price = price if self._states_price and PRICE in values else None
        lacks_prior_price = False
        unusable: frozenset[str] = frozenset()
        if price and price.amount < price.regular and is_in_europe(self._locale):
            struck = price_to_strike(price, self._locale)
            regular = formatted_price(struck or price.amount, price.currency, self._locale)
            values = {**values, REGULAR: regular, ON_SALE: struck is not None}
            lacks_prior_price = price.lowest_prior is None
            unusable = frozenset() if struck == price.regular else DISCOUNTS if struck else DISCOUNTS | {REGULAR}
        scenes = tuple([self._scene(scene, values, price, pictures, unusable) for scene in self._recipe.scenes])
        filled = FilledAd(scenes, self._recipe.fonts, values, lacks_prior_price, "", None)
        text = "".join([text for scene in scenes for text in scene.texts])
        return self._with_fallbacks(filled, text) if self._face.missing(text) else filled

    def _scene(
        self,
        recipe: SceneRecipe,
        values: Mapping[str, object],
        price: Price | None,
        pictures: Sequence[str],
        unusable: frozenset[str],
    ) -> Scene:
        names = recipe.headline.names | recipe.footer.names
        is_range = bool(values.get(VARIES)) and VARIES not in names
        headline, footer = (self._text(each, values, is_range, unusable) for each in (recipe.headline, recipe.footer))
        struck_price = unit_price = ""
        if price and PRICE in names and str(values[PRICE]) in headline + footer:
            if values[ON_SALE] and str(values[REGULAR]) not in headline + footer:
                struck_price = str(values[REGULAR])
            if price.per_unit:
                amount = formatted_price(price.per_unit.amount, price.currency, self._locale)
                unit_price = f"{amount} / {price.per_unit.unit}"
        # A product with fewer pictures shows those that it has in turn.
        picture = pictures[(recipe.picture - 1) % len(pictures)] if recipe.picture else None
        return Scene(recipe.show, recipe.seconds, picture, headline, footer, struck_price, unit_price)

    def _text(self, wording: Wording, values: Mapping[str, object], is_range: bool, unusable: frozenset[str]) -> str:
        if is_range:
            values = {**values, **{name: self._from.format(values[name]) for name in AMOUNTS}}
        claims = unusable.intersection(wording.names)
        asks_first = ON_SALE in wording.names and not values[ON_SALE]
        if claims and not asks_first:
            # It would announce a reduction that may not be shown, so the price stands alone.
            return str(values[PRICE]) if PRICE in wording.names else ""
        text = wording.render(values)
        return without_doubling(text, self._locale, self._from) if is_range else text

    def _with_fallbacks(self, ad: FilledAd, text: str) -> FilledAd:
        # Emoji are left out unless the plan's fonts have them: a system's would be an outline, or only part of one.
        missing = self._face.missing(text)
        scenes = tuple(
            scene._replace(headline=without_emoji(scene.headline, missing), footer=without_emoji(scene.footer, missing))
            for scene in ad.scenes
        )
        kept = "".join(text for scene in scenes for text in scene.texts)
        fonts = self._files.with_fallbacks(ad.fonts, kept)
        face = self._files.typeface(fonts)
        texts = ((name, text) for scene in scenes for name, text in zip(TEXT_FIELDS, scene.texts, strict=True))
        undrawable = next(((name, face.missing(text)) for name, text in texts if face.missing(text)), None)
        left_out = "".join(char for char in missing if char not in kept)
        return ad._replace(scenes=scenes, fonts=fonts, emoji_left_out=left_out, undrawable=undrawable)
