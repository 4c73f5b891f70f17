"""A plan as an import uses it: how to make each template's videos, in each variant and locale."""

from dataclasses import dataclass, field
from functools import cached_property

from video_pipeline.findings import Finding
from video_pipeline.imports.ad_recipes import AdRecipe
from video_pipeline.imports.brand_files import BrandFiles
from video_pipeline.plan.model import Fallback, Plan, Template
from video_pipeline.plan.wording import Wording
from video_pipeline.providers.contract import ClipRequest, Quote
from video_pipeline.queue.shown_prices import PRICE_FIELDS
from video_pipeline.queue.states import Cut


@dataclass(frozen=True)
class Shot:
    """A template at one aspect ratio, with a request that lacks only its prompt and picture."""

    aspect_ratio: str
    """Of the video. With `clip_ratio`, the request's may differ."""
    blank: ClipRequest
    quote: Quote
    paid: bool
    is_generated: bool


@dataclass(frozen=True)
class Recipe:
    """How to make a product's videos for one template, variant and locale."""

    name: str
    template: Template
    variant: str
    locale: str
    prompt: Wording
    ad: AdRecipe | None
    shots: list[Shot]
    cut: Cut = Cut.AD

    @property
    def wordings(self) -> list[Wording]:
        return [self.prompt, *(self.ad.wordings if self.ad else ())]

    @cached_property
    def names(self) -> set[str]:
        """The values that decide its texts, such as `product.name`."""
        return {name for wording in self.wordings for name in wording.names}

    @cached_property
    def price_names(self) -> list[str]:
        return [f"product.{name}" for name in PRICE_FIELDS if f"product.{name}" in self.names]


@dataclass
class CompiledPlan:
    plan: Plan
    brand_files: BrandFiles
    recipes: list[Recipe] = field(default_factory=list)
    page_recipes: list[Recipe] = field(default_factory=list)
    accounts: dict[str, str] = field(default_factory=dict)
    """By provider."""
    fallbacks: dict[str, list[Fallback]] = field(default_factory=dict)
    """By template, each with its price filled in."""
    findings: list[Finding] = field(default_factory=list)
