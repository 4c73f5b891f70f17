"""Turns a plan into recipes, refusing whatever could not be made before anything is read or bought."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import product as combinations

from video_pipeline.errors import PipelineError, did_you_mean
from video_pipeline.findings import Action, Finding
from video_pipeline.imports.ad_recipes import AdCompiler
from video_pipeline.imports.brand_files import BrandFiles
from video_pipeline.imports.page_cuts import page_recipes
from video_pipeline.imports.recipes import CompiledPlan, Recipe, Shot
from video_pipeline.media.sizes import frame_size
from video_pipeline.plan.audiences import locales_without_prices
from video_pipeline.plan.document import Place
from video_pipeline.plan.feed_limits import FEED_LIMITS, is_chosen
from video_pipeline.plan.model import Budget, Fallback, Plan, Platform, Template
from video_pipeline.plan.values import parse_locale
from video_pipeline.plan.wording import Wording
from video_pipeline.providers.contract import ClipRequest, Provider, Quote, Unservable, account_of
from video_pipeline.providers.registry import provider_class
from video_pipeline.storage.keys import PRIVATE_FOLDERS


def compile_plan(plan: Plan) -> CompiledPlan:
    compiled = CompiledPlan(plan, BrandFiles(plan.origin))
    ads = AdCompiler(plan, compiled.brand_files)
    for name in plan.providers:
        _provider(plan, ("providers", name), name)
    locales = [code for code in plan.locales if parse_locale(code)]
    compiled.findings += [
        Finding(None, "locales", code, "this locale is not supported; write it like de-DE", Action.EXPANSION_INVALID)
        for code in plan.locales
        if code not in locales
    ]
    for name, template in plan.templates.items():
        provider = _provider(plan, ("templates", name, "provider"), template.provider)
        compiled.accounts[provider.name] = account_of(provider)
        shots = list(_shots(plan, name, template, provider))
        if template.fallback:
            compiled.fallbacks[name] = list(_priced_fallbacks(compiled, name, provider, shots))
        for locale, variant in combinations(locales, template.variants):
            prompt = Wording(plan, ("templates", name, "prompt"), template.prompt, variant, locale)
            ad = ads.compile(name, variant, locale, is_generated=provider.generates)
            compiled.recipes.append(Recipe(name, template, variant, locale, prompt, ad, shots))
    compiled.page_recipes = page_recipes(plan, compiled.recipes)
    compiled.findings += ads.findings
    _check_destinations(compiled)
    return compiled


def _provider(plan: Plan, place: Place, name: str) -> Provider:
    try:
        return provider_class(name)(plan.options_for(name), frozenset())
    except PipelineError as error:
        raise plan.origin.error(place, str(error)) from None


def _shots(plan: Plan, name: str, template: Template, provider: Provider) -> Iterator[Shot]:
    place = ("templates", name)
    model = template.model or provider.default_model
    if not model:
        raise plan.origin.error((*place, "model"), "this key is required; `video-pipeline providers` lists models")
    if provider.paid and not template.prompt:
        raise plan.origin.error((*place, "prompt"), f"{provider.name} costs money, so say what the clip should show")
    if template.retakes and not template.likeness:
        raise plan.origin.error((*place, "retakes"), "only the likeness check buys retakes; remove `likeness: false`")
    for video_ratio in plan.aspect_ratios:
        ratio = template.clip_ratio or video_ratio
        blank = ClipRequest(
            provider.name, model, "", template.seconds, ratio, template.fit, "", template.parameters, template.fields
        )
        try:
            quote = provider.quote(blank)
        except Unservable as error:
            ratio_place = (*place, "clip_ratio") if template.clip_ratio else ("aspect_ratios",)
            places = {"aspect_ratios": ratio_place, "base_url": ("providers", provider.name, "base_url")}
            raise plan.origin.error(places.get(error.key, (*place, error.key)), str(error)) from None
        if template.usd_per_clip is not None:
            quote = Quote(template.usd_per_clip, quote.max_prompt_chars, quote.frame_size)
        _check_budget(plan, place, provider, quote.usd)
        yield Shot(video_ratio, blank, quote, provider.paid, provider.generates)


def _priced_fallbacks(compiled: CompiledPlan, name: str, first: Provider, shots: list[Shot]) -> Iterator[Fallback]:
    """Each fallback must be able to make the template's length in all of its shapes. Also notes their accounts."""
    plan = compiled.plan
    for position, fallback in enumerate(plan.templates[name].fallback):
        place = ("templates", name, "fallback", position)
        provider = _provider(plan, (*place, "provider"), fallback.provider)
        if not (first.generates and provider.generates):
            raise plan.origin.error(place, "`local` makes no footage, so it can neither be a fallback nor have one")
        compiled.accounts[provider.name] = account_of(provider)
        own = fallback.model_dump(include={"provider", "model", "parameters", "fields"})
        try:
            quoted = [provider.quote(replace(shot.blank, **own)).usd for shot in shots]
        except Unservable as error:
            raise plan.origin.error(place, f"{fallback.provider} cannot serve this template: {error}") from None
        usd = fallback.usd_per_clip
        if usd is None and None not in quoted:
            usd = max(each or Decimal(0) for each in quoted)
        _check_budget(plan, place, provider, usd)
        yield fallback.model_copy(update={"usd_per_clip": usd})


def _check_budget(plan: Plan, place: Place, provider: Provider, usd: Decimal | None) -> None:
    if provider.paid and plan.budget == Budget():
        example = "`budget: {usd_per_month: 500}`"
        raise plan.origin.error(
            ("budget",), f"{provider.name} costs money, so the plan needs a budget such as {example}"
        )
    for key, cap in (("usd_per_day", plan.budget.usd_per_day), ("usd_per_month", plan.budget.usd_per_month)):
        if cap is not None and usd is None:
            reason = "a dollar budget needs a price, and this model's is not known; state it here"
            raise plan.origin.error((*place, "usd_per_clip"), reason)
        if cap and usd and usd > cap:
            raise plan.origin.error(("budget", key), f"one clip costs ${usd}, more than this; raise it")


def _check_destinations(compiled: CompiledPlan) -> None:
    plan, destinations = compiled.plan, compiled.plan.destinations
    if not destinations:
        return
    if destinations.prefix.partition("/")[0].lower() in PRIVATE_FOLDERS:
        raise plan.origin.error(("destinations", "prefix"), "this folder holds private objects; choose another")
    if destinations.feeds and not destinations.base_url:
        raise plan.origin.error(("destinations", "base_url"), "feeds need the URL under which the prefix is served")
    offered = {
        "templates": list(plan.templates),
        "variants": [variant for template in plan.templates.values() for variant in template.variants],
        "aspect_ratios": plan.aspect_ratios,
    }
    warnings: dict[Finding, None] = {}
    for platform, choice in destinations.feeds.items():
        for key, names in offered.items():
            for unknown in set(getattr(choice, key)).difference(names):
                reason = f"the plan has no `{unknown}`.{did_you_mean(unknown, names)}"
                raise plan.origin.error(("destinations", "feeds", platform, key), reason)
        for code in locales_without_prices(plan, platform):
            reason = f"{platform} gets no video that states a price for a locale without a country; write it like de-DE"
            warnings[Finding(None, "locales", code, reason, Action.WARNING)] = None
        for recipe in compiled.recipes:
            chosen = (
                shot for shot in recipe.shots if is_chosen(choice, recipe.name, recipe.variant, shot.aspect_ratio)
            )
            for reason in (reason for shot in chosen for reason in _feed_troubles(platform, recipe, shot)):
                warnings[Finding(None, "templates", recipe.name, reason, Action.WARNING)] = None
    compiled.findings += warnings


def _feed_troubles(platform: Platform, recipe: Recipe, shot: Shot) -> Iterator[str]:
    seconds, frame = float(shot.blank.seconds), shot.quote.frame_size
    if recipe.ad:
        seconds, frame = recipe.ad.seconds(seconds), frame_size(shot.aspect_ratio)
    if refusal := FEED_LIMITS[platform].refusal(seconds, shot.aspect_ratio, frame):
        yield f"{platform} would refuse these videos: {refusal}. Change the template or the feed's choice"
    asks_for_sound = any(value is True and "audio" in name for name, value in recipe.template.parameters.items())
    if platform == "tiktok" and not (recipe.template.music or asks_for_sound):
        yield "TikTok asks for sound, and these videos have none unless the model adds its own; set `music`"
