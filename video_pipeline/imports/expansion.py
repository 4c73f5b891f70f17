"""Every product x template x variant x locale x aspect ratio becomes a planned job."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from video_pipeline.ads.description import json_around_scenes, scenes_json
from video_pipeline.catalog.product import Product
from video_pipeline.findings import Action, Finding
from video_pipeline.hashing import sha256
from video_pipeline.imports.ad_filling import AMOUNTS, VARIES, AdFiller, FilledAd
from video_pipeline.imports.ad_recipes import AdRecipe
from video_pipeline.imports.brand_files import Fonts
from video_pipeline.imports.copy_limits import JobTexts, flagged_texts
from video_pipeline.imports.price_ranges import from_pattern
from video_pipeline.imports.recipes import CompiledPlan, Recipe, Shot
from video_pipeline.imports.snapshots import price_problem, template_values, without_translations
from video_pipeline.plan.model import MOST_RETAKES, Template
from video_pipeline.plan.wording import WordingError
from video_pipeline.queue.identity import job_key, request_json, single_spaced_hash
from video_pipeline.queue.shown_prices import SEPARATOR, STRUCK
from video_pipeline.queue.states import Cut
from video_pipeline.queue.terms import CLIP_TERMS

_NO_PRIOR_PRICE = (
    "in the EU a sale is shown against the lowest price of the 30 days before it. That price is not known, "
    "so the ad shows the current price alone; add a column `lowest_prior_price`"
)


class Offer(NamedTuple):
    """A product as it stands in one locale."""

    product: Product
    image_sha256: str
    snapshot_hash: str
    pictures: tuple[str, ...]
    """The main one, then the further ones that can be used."""
    coming: "tuple[Offer, ...]" = ()
    """The same, at each price that a dated sale will soon give it."""


KeptRequests = dict[str, str]
"""Request hashes to use instead of the plan's, by `place_of` the job."""


def place_of(template: str, variant: str, locale: str, aspect_ratio: str) -> str:
    return f"{template} {variant} {locale} {aspect_ratio}"


class PlannedJob(NamedTuple):
    key: str
    recipe: Recipe
    offer: Offer
    aspect_ratio: str
    request_hash: str
    ad_json: tuple[str, str, str] | None
    """In pieces, each of which many jobs share."""
    shown_price: str | None
    copy_finding: str | None
    flagged_words: list[str] | None

    @property
    def place(self) -> str:
        return place_of(self.recipe.name, self.recipe.variant, self.recipe.locale, self.aspect_ratio)

    @property
    def captions(self) -> bytes | None:
        return "".join(self.ad_json).encode() if self.ad_json else None


@dataclass(slots=True)
class PlannedClip:
    provider: str
    request: str
    image_sha256: str
    single_spaced_hash: str | None
    estimate_usd: Decimal | None
    paid: bool
    is_generated: bool
    manual_review: bool = False
    wants_likeness: bool = False
    retakes: int = MOST_RETAKES

    def serve(self, template: Template) -> None:
        """Where templates share a clip, the more careful terms hold."""
        self.manual_review |= template.review == "manual"
        self.wants_likeness |= template.likeness
        self.retakes = min(self.retakes, template.retakes)

    @property
    def terms(self) -> dict[str, object]:
        """By the names of their columns."""
        return {name: getattr(self, name) for name in CLIP_TERMS}


@dataclass(slots=True)
class PlannedProduct:
    jobs: list[PlannedJob] = field(default_factory=list)
    coming: Sequence[PlannedJob] = ()
    """For the prices that dated sales will soon give it. They need no other clips."""
    kept: KeptRequests | None = None
    findings: dict[Finding, None] = field(default_factory=dict)
    """An ordered set, since many of a product's jobs meet the same fault."""

    def note(self, product: Product, name: str, value: str, reason: str, action: Action) -> None:
        self.findings[Finding(product.row, name, value[:200], reason, action, product.id)] = None


class _Invalid(Exception):
    """Its arguments are a finding's field, value and reason."""


class Expander:
    def __init__(self, compiled: CompiledPlan, columns: list[str], rejected_words: Mapping[str, set[str]]) -> None:
        self._compiled, self._columns, self._rejected_words = compiled, columns, rejected_words
        self.clips: dict[str, PlannedClip] = {}
        """By request hash."""
        self.prompts_in_place_of: dict[str, str] = {}
        """By request hash, the prompt to use instead: that of a request which differs only in white space."""
        self._recipes: dict[str, list[Recipe]] = defaultdict(list)
        for recipe in compiled.recipes:
            self._recipes[recipe.locale].append(recipe)
        with_ads = ((each.ad, each.locale) for each in (*compiled.recipes, *compiled.page_recipes) if each.ad)
        self._fillers = {ad: AdFiller(ad, locale, compiled.brand_files) for ad, locale in with_ads}
        self._json_around_scenes = cache(_json_around_scenes)
        self._request_hashes: dict[tuple[str, str, str, str], str] = {}

    def expand(self, offers: Mapping[str, Offer], kept: KeptRequests | None = None) -> PlannedProduct:
        """One product's offers, by locale."""
        self._request_hashes.clear()
        planned = self._expand(offers.items(), kept)
        if coming := [(locale, each) for locale, offer in offers.items() for each in offer.coming]:
            keys, bought = (
                {job.key for job in planned.jobs},
                {job.request_hash for job in planned.jobs if not job.flagged_words},
            )
            jobs = {job.key: job for job in self._expand(coming, kept).jobs if job.key not in keys}
            planned.coming = [
                job
                for job in jobs.values()
                if job.request_hash in bought and not job.flagged_words and job.recipe.cut == Cut.AD
            ]
        return planned

    def _expand(self, offers: Collection[tuple[str, Offer]], kept: KeptRequests | None) -> PlannedProduct:
        planned = PlannedProduct(kept=kept or None)
        page_recipe = self._page_recipe_for(dict(offers))
        for locale, offer in offers:
            values = template_values(offer.product, locale, self._columns)
            recipes = [each for each in self._recipes[locale] if offer.product.is_taken_by(each.name)]
            for recipe in [*recipes, page_recipe] if page_recipe and page_recipe.locale == locale else recipes:
                try:
                    self._add_jobs(planned, offer, recipe, values)
                except _Invalid as invalid:
                    name, value, reason = invalid.args
                    planned.note(offer.product, name, value, reason, Action.EXPANSION_INVALID)
        if page_recipe:
            _wait_with_the_ads(planned.jobs)
        return planned

    def _page_recipe_for(self, offers: Mapping[str, Offer]) -> Recipe | None:
        recipes = (each for each in self._compiled.page_recipes if each.locale in offers)
        return next((each for each in recipes if offers[each.locale].product.is_taken_by(each.name)), None)

    def _add_jobs(self, planned: PlannedProduct, offer: Offer, recipe: Recipe, values: dict[str, object]) -> None:
        product = offer.product
        if recipe.price_names and (problem := price_problem(product, recipe.locale)):
            raise _Invalid("price", str(product.price.amount) if product.price else "", problem)
        rejected_words = self._rejected_words.get(product.id, ())
        for position, shot in enumerate(recipe.shots):
            ratio = shot.aspect_ratio
            if not position or "aspect_ratio" in recipe.names:
                texts = self._texts(planned, offer, recipe, shot, values)
                scenes = scenes_json(texts.ad.scenes) if texts.ad else ""
                shown_price = _shown_price(recipe, values, texts.ad)
            ad_json = None
            if recipe.ad and texts.ad:
                before, after = self._json_around_scenes(recipe.ad, ratio, texts.ad.fonts)
                ad_json = before, scenes, after
            if shot.paid and not texts.prompt:
                raise _Invalid("prompt", recipe.name, "the prompt comes out empty; fill in the cells that it uses")
            if planned.kept and (
                request_hash := planned.kept.get(place_of(recipe.name, recipe.variant, recipe.locale, ratio))
            ):
                self.clips[request_hash].serve(recipe.template)
            else:
                request_hash = self._request_hash(recipe, shot, texts.prompt, offer.image_sha256)
            key = job_key(
                catalog=self._compiled.plan.catalog,
                product_id=product.id,
                template=recipe.name,
                version=recipe.template.version,
                locale=recipe.locale,
                aspect_ratio=ratio,
                variant=recipe.variant,
                cut=recipe.cut,
                request_hash=request_hash,
                captions_json="".join(ad_json) if ad_json else None,
            )
            finding = words = None
            if flagged := flagged_texts(texts, recipe, shot, rejected_words, self._compiled.brand_files):
                finding, words = "; ".join(map(str, flagged)), sorted({each.words for each in flagged})
                for each in flagged:
                    reason = f"{each.cause}; shorten it, or `approve` it"
                    planned.note(product, each.field, each.text, reason, Action.COPY_REVIEW)
            planned.jobs.append(
                PlannedJob(key, recipe, offer, ratio, request_hash, ad_json, shown_price, finding, words)
            )

    def _texts(
        self, planned: PlannedProduct, offer: Offer, recipe: Recipe, shot: Shot, values: dict[str, object]
    ) -> JobTexts:
        ad = None
        try:
            values["aspect_ratio"] = shot.blank.aspect_ratio
            for_prompt = without_translations(values) if self._compiled.plan.reads_shopify else values
            # A pasted no-break space looks like no change, and must not buy the clip again.
            prompt = recipe.prompt.render(for_prompt).replace("\xa0", " ")
            if recipe.ad:
                values["aspect_ratio"] = shot.aspect_ratio
                ad = self._fillers[recipe.ad].fill(values, offer.product.price, offer.pictures)
                _report_on(ad, planned, offer.product, recipe.locale)
        except WordingError as error:
            raise _Invalid("template", recipe.name, str(error)) from None
        return JobTexts(prompt, ad, values, recipe)

    def _request_hash(self, recipe: Recipe, shot: Shot, prompt: str, image_sha256: str) -> str:
        same_request = (recipe.name, shot.blank.aspect_ratio, prompt, image_sha256)
        if same_request in self._request_hashes:
            return self._request_hashes[same_request]
        request = request_json(shot.blank, prompt=prompt, image_sha256=image_sha256)
        request_hash = self._request_hashes[same_request] = sha256(request)
        if (other_prompt := self.prompts_in_place_of.get(request_hash)) is not None:
            request_hash = self._request_hashes[same_request] = self._request_hash(
                recipe, shot, other_prompt, image_sha256
            )
        elif request_hash not in self.clips:
            spaced = single_spaced_hash(shot.blank, prompt, image_sha256)
            self.clips[request_hash] = PlannedClip(
                shot.blank.provider, request, image_sha256, spaced, shot.quote.usd, shot.paid, shot.is_generated
            )
        self.clips[request_hash].serve(recipe.template)
        return request_hash


def _wait_with_the_ads(jobs: list[PlannedJob]) -> None:
    """If all the ads of its clip await a review of their words, the page's cut must not buy that clip either."""
    for position, job in enumerate(jobs):
        if job.recipe.cut == Cut.PAGE and not job.flagged_words:
            ads = [each for each in jobs if each.request_hash == job.request_hash and each is not job]
            if ads and all(each.flagged_words for each in ads):
                jobs[position] = job._replace(copy_finding=ads[0].copy_finding, flagged_words=ads[0].flagged_words)


def _json_around_scenes(recipe: AdRecipe, aspect_ratio: str, fonts: Fonts) -> tuple[str, str]:
    return json_around_scenes(recipe.looks[aspect_ratio]._replace(fonts=fonts))


def _report_on(ad: FilledAd, planned: PlannedProduct, product: Product, locale: str) -> None:
    if ad.undrawable:
        reason = f"no font here has these characters; set `font` for {locale} to one that has them"
        raise _Invalid(*ad.undrawable, reason)
    if ad.emoji_left_out:
        reason = "the fonts lack these emoji, so the ad leaves them out"
        planned.note(product, "emoji", ad.emoji_left_out, reason, Action.WARNING)
    if ad.lacks_prior_price:
        planned.note(product, "lowest_prior_price", locale, _NO_PRIOR_PRICE, Action.WARNING)


def _shown_price(recipe: Recipe, values: Mapping[str, object], ad: FilledAd | None) -> str | None:
    """What the manifest says of the price, and what must stay true for a replaced video to stand in."""
    if not recipe.price_names:
        return None
    stated = {
        name: (ad.values if ad and name not in recipe.prompt.names else values)[name] for name in recipe.price_names
    }
    pattern = from_pattern(recipe.locale) if values.get(VARIES) else "{}"
    amounts = [pattern.format(value) for name, value in stated.items() if name in AMOUNTS]
    others = [str(value) for name, value in stated.items() if name not in AMOUNTS and not (amounts and name == VARIES)]
    scenes = ad.scenes if ad else ()
    struck = {STRUCK + scene.struck_price for scene in scenes if scene.struck_price}
    units = {scene.unit_price for scene in scenes if scene.unit_price}
    return SEPARATOR.join([*amounts, *others, *units, *struck])
