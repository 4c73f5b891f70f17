"""Which of a plan's videos get a cut for the shop's own pages. It shares the ad's clip, and states no price."""

from collections.abc import Iterator
from dataclasses import replace

from video_pipeline.errors import did_you_mean
from video_pipeline.imports.ad_filling import DISCOUNTS
from video_pipeline.imports.ad_recipes import AdRecipe
from video_pipeline.imports.recipes import Recipe
from video_pipeline.plan.document import Place
from video_pipeline.plan.model import PageCut, Plan
from video_pipeline.plan.wording import Wording
from video_pipeline.queue.shown_prices import PRICE_FIELDS
from video_pipeline.queue.states import Cut

_ABOUT_PRICES = DISCOUNTS.union(f"product.{name}" for name in PRICE_FIELDS)


def page_recipes(plan: Plan, ad_recipes: list[Recipe]) -> list[Recipe]:
    """In order of preference: a product gets the first that takes it."""
    if not (choice := plan.page_cut):
        return []
    place = ("destinations", "shopify" if plan.delivers_to_shopify else "pages")
    _check_choice(plan, place, choice)
    ratio = choice.aspect_ratio or ("1:1" if "1:1" in plan.aspect_ratios else plan.aspect_ratios[0])
    recipes = [
        replace(
            recipe,
            cut=Cut.PAGE,
            ad=recipe.ad and _without_prices(plan, recipe, recipe.ad),
            shots=[shot for shot in recipe.shots if shot.aspect_ratio == ratio],
        )
        for recipe in sorted(
            _chosen(choice, ad_recipes), key=lambda each: ([*plan.locales].index(each.locale), each.name, each.variant)
        )
    ]
    if not recipes:
        reason = "a page's video must state no price, so choose a template and variant whose prompt states none"
        raise plan.origin.error(place, reason)
    return recipes


def _check_choice(plan: Plan, place: Place, choice: PageCut) -> None:
    assert plan.destinations
    if plan.destinations.shopify and plan.destinations.pages:
        raise plan.origin.error(("destinations", "pages"), "`shopify` makes this cut too; keep one of the two")
    if plan.destinations.shopify and not plan.reads_shopify:
        raise plan.origin.error(place, "this needs the shop's own product ids; set `source: shopify://SHOP`")
    offered = {
        "locale": list(plan.locales),
        "aspect_ratio": plan.aspect_ratios,
        "template": list(plan.templates),
        "variant": [variant for template in plan.templates.values() for variant in template.variants],
    }
    for key, names in offered.items():
        if (name := getattr(choice, key)) and name not in names:
            hint = did_you_mean(name, names) or f" Choose one of {', '.join(names)}."
            raise plan.origin.error((*place, key), f"the plan has no `{name}`.{hint}")


def _chosen(choice: PageCut, recipes: list[Recipe]) -> Iterator[Recipe]:
    for recipe in recipes:
        is_named = choice.template in (None, recipe.name) and choice.variant in (None, recipe.variant)
        if is_named and choice.locale in (None, recipe.locale) and not _states_a_price(recipe.prompt):
            yield recipe


def _without_prices(plan: Plan, recipe: Recipe, ad: AdRecipe) -> AdRecipe:
    """A text that uses a price is left out whole, since the rest of it may make no sense alone."""

    def kept(wording: Wording) -> Wording:
        return Wording(plan, wording.place, "", recipe.variant, recipe.locale) if _states_a_price(wording) else wording

    scenes = [replace(scene, headline=kept(scene.headline), footer=kept(scene.footer)) for scene in ad.scenes]
    return replace(ad, scenes=scenes)


def _states_a_price(wording: Wording) -> bool:
    """Also by a column of the shop's own, such as `unit_price`."""
    return any(name in _ABOUT_PRICES or "price" in name for name in wording.names)
