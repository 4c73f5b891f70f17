"""Every key that a plan may hold. docs/reference/plan.md describes them, and a test keeps the two in step."""

from decimal import Decimal
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    JsonValue,
    PrivateAttr,
    StrictBool,
    Tag,
)

from video_pipeline.plan.document import Origin
from video_pipeline.plan.values import (
    AspectRatio,
    Colour,
    Cron,
    Currency,
    FeedId,
    LocaleCode,
    Name,
    ObjectPrefix,
    Percent,
    TaxRate,
    Text,
    Timezone,
    Usd,
    VariableName,
    WebUrl,
    switch_or_text,
)

Fit = Literal["pad", "crop"]
Platform = Literal["google", "meta", "tiktok"]
MOST_PICTURES = 20
MOST_SCENES = 10
MOST_RETAKES = 5
MOST_FALLBACKS = 5
PRIMARY_MARKET = "primary"
"""Names the market that pays the shop's own prices."""
SHOPIFY_SCHEME = "shopify://"


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Market(Section):
    """What differs in one locale."""

    market: str | None = Field(default=None, min_length=1)
    """The shop's own name for the market, as in the header `Price / Germany` of a Shopify export."""
    currency: Currency | None = None
    columns: dict[str, str] = {}
    tax_rate: TaxRate | None = None
    font: str | None = None

    @property
    def is_primary(self) -> bool:
        return (self.market or "").casefold() == PRIMARY_MARKET


class Captions(Section):
    headline: Text = ""
    footer: Text = ""
    color: Colour = "#111827"
    logo: str | None = None
    font: str | None = None


class Scene(Section):
    show: Literal["clip", "picture", "end_card"]
    picture: int | None = Field(default=None, ge=1, le=MOST_PICTURES)
    """Counts from the product's main picture. None stands for the next one, or on an end card for the main one."""
    seconds: float | None = Field(default=None, ge=1, le=60)
    headline: Text = ""
    footer: Text = ""


class Selection(Section):
    ids: list[str] = []
    categories: list[str] = []
    tags: list[str] = []
    exclude: list[str] = []
    in_stock: bool = False
    limit: int | None = Field(default=None, ge=1)


class Fallback(Section):
    provider: str
    model: str = Field(min_length=1)
    after_minutes: float = Field(default=30, ge=0, le=60 * 24 * 30)
    parameters: dict[str, JsonValue] = {}
    fields: dict[str, JsonValue] = {}
    usd_per_clip: Usd | None = None


class Template(Section):
    version: str = Field(default="v1", min_length=1, max_length=64)
    provider: str = "local"
    model: str | None = None
    seconds: int = Field(default=6, ge=1, le=60)
    prompt: Text = ""
    variants: dict[Name, dict[str, Text]] = Field(default={"default": {}}, min_length=1)
    select: Selection = Selection()
    clip_ratio: AspectRatio | None = None
    captions: Captions | None = None
    scenes: Annotated[list[Scene], Field(min_length=1, max_length=MOST_SCENES)] | None = None
    music: str | None = None
    ai_label: Annotated[StrictBool | Text, BeforeValidator(switch_or_text)] = True
    parameters: dict[str, JsonValue] = {}
    fields: dict[str, JsonValue] = {}
    """How a model that its adapter does not know names its inputs."""
    fit: Fit = "pad"
    review: Literal["auto", "manual"] = "auto"
    likeness: bool = True
    retakes: int = Field(default=0, ge=0, le=MOST_RETAKES)
    max_chars: dict[str, Annotated[int, Field(ge=1)]] = {}
    """Limits on `prompt`, `headline`, `footer` or a product field; longer text waits for copy review."""
    usd_per_clip: Usd | None = None
    fallback: list[Fallback] = Field(default=[], max_length=MOST_FALLBACKS)


class ProviderOptions(Section):
    base_url: WebUrl | None = None
    key_from: VariableName | None = None
    """The variable that holds the key. None stands for the adapter's own."""
    max_in_flight: int = Field(default=10, ge=1, le=10_000)
    submits_per_minute: float | None = Field(default=None, gt=0)
    poll_seconds: float = Field(default=5, gt=0, le=3600)
    timeout_seconds: float = Field(default=60, gt=0, le=3600)
    deadline_seconds: float = Field(default=3600, gt=0, le=7 * 86400)
    settle_seconds: float = Field(default=120, ge=0, le=86400)
    on_unknown: Literal["hold", "resubmit"] = "hold"


class Budget(Section):
    clips_per_day: int | None = Field(default=None, ge=0)
    usd_per_day: Usd | None = None
    usd_per_month: Usd | None = None


class Signing(Section):
    certificate: str
    key_from: VariableName


class Query(Section):
    query: str = Field(min_length=1)
    url_from: VariableName


class UpstreamAsset(Section):
    asset: str = Field(pattern=r"^[\w.-]+(/[\w.-]+)*$")


def _kind_of_source(source: object) -> str:
    if isinstance(source, UpstreamAsset) or (isinstance(source, dict) and "asset" in source):
        return "an asset"
    return "a query" if source and isinstance(source, dict | Query) else "an address"


class Holds(Section):
    vanished_percent: Percent = Decimal(30)
    replaced_clips: int = Field(default=25, ge=0)


class VideoChoice(Section):
    """Which videos one feed lists, in order of preference. An empty list means all."""

    templates: list[str] = []
    variants: list[str] = []
    aspect_ratios: list[AspectRatio] = []
    id: FeedId | None = None

    @property
    def lists_skus(self) -> bool:
        return self.id in (None, "sku")


class PageCut(Section):
    """Which video gets a cut for the shop's own pages. Unnamed, it is the plan's first, and square if it can be."""

    locale: LocaleCode | None = None
    aspect_ratio: AspectRatio | None = None
    template: str | None = None
    variant: str | None = None


class ShopifyPages(PageCut):
    videos_per_week: int = Field(default=1000, ge=1)


class Destinations(Section):
    base_url: WebUrl | None = None
    prefix: ObjectPrefix = "public"
    feeds: Annotated[dict[Platform, VideoChoice], BeforeValidator(lambda feeds: _as_map(feeds))] = {}
    pages: PageCut | None = None
    shopify: ShopifyPages | None = None


def _as_map(entries: object) -> object:
    """A list of names stands for a map of those names to their defaults."""
    if isinstance(entries, list) and all(isinstance(entry, str) for entry in entries):
        return {entry: {} for entry in entries}
    return entries


class Plan(Section):
    catalog: Name
    source: Annotated[
        Annotated[str, Field(min_length=1), Tag("an address")]
        | Annotated[Query, Tag("a query")]
        | Annotated[UpstreamAsset, Tag("an asset")],
        Discriminator(_kind_of_source),
    ]
    currency: Currency | None = None
    schedule: Cron | None = None
    timezone: Timezone = "UTC"
    locales: Annotated[dict[LocaleCode, Market], BeforeValidator(_as_map), Field(min_length=1)]
    aspect_ratios: Annotated[
        list[AspectRatio], AfterValidator(lambda ratios: list(dict.fromkeys(ratios))), Field(min_length=1)
    ]
    templates: dict[Name, Template] = Field(min_length=1)
    providers: dict[str, ProviderOptions] = {}
    budget: Budget = Budget()
    priority: str | None = Field(default=None, min_length=1, max_length=1000)
    holds: Holds = Holds()
    destinations: Destinations | None = None
    c2pa: Signing | None = None

    columns: dict[str, str] = {}
    encoding: str | None = None
    sheet: str | None = None
    decimal_mark: Literal[".", ","] | None = None
    tax_rate: TaxRate | None = None
    image_base_url: WebUrl | None = None
    on_bad_id: Literal["stop", "skip"] = "stop"
    video_per_picture: bool = False
    select: Selection = Selection()

    _origin: Origin = PrivateAttr(default_factory=Origin)

    @property
    def origin(self) -> Origin:
        return self._origin

    @property
    def feeds(self) -> dict[Platform, VideoChoice]:
        return self.destinations.feeds if self.destinations else {}

    @property
    def page_cut(self) -> PageCut | None:
        return (self.destinations.shopify or self.destinations.pages) if self.destinations else None

    @property
    def delivers_to_shopify(self) -> bool:
        return bool(self.destinations and self.destinations.shopify)

    @property
    def reads_shopify(self) -> bool:
        return isinstance(self.source, str) and self.source.startswith(SHOPIFY_SCHEME)

    def read_from(self, origin: Origin) -> Self:
        self._origin = origin
        return self

    def renders(self, template: Template) -> bool:
        """Whether the template's videos are made here. If not, each is its provider's file."""
        captions = template.captions or Captions()
        additions = captions.headline, captions.footer, captions.logo, template.scenes, template.music, self.c2pa
        return any(additions) or bool(template.clip_ratio) or template.ai_label is not False

    def options_for(self, provider: str) -> ProviderOptions:
        return self.providers.get(provider, _DEFAULT_OPTIONS)


_DEFAULT_OPTIONS = ProviderOptions()
