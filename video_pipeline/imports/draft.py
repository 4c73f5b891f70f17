"""All that an import works out from the file, the plan and the pictures, before it looks at the queue."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property, partial
from typing import Any

from sqlalchemy import select

from video_pipeline import __version__
from video_pipeline.ads.description import LAYOUT_VERSION
from video_pipeline.ads.text.fallback import font_files
from video_pipeline.catalog.last_price import PRICE_CUT_SHORT
from video_pipeline.catalog.product import Catalog, Product, ProductStatus
from video_pipeline.catalog.reading import read_catalog
from video_pipeline.db import tables
from video_pipeline.findings import Action, Finding
from video_pipeline.hashing import canonical_json, sha256
from video_pipeline.imports.expansion import Offer
from video_pipeline.imports.pictures import PictureCheck, check_pictures
from video_pipeline.imports.prior_prices import PriorPrices
from video_pipeline.imports.priorities import read_priorities
from video_pipeline.imports.recipes import CompiledPlan
from video_pipeline.imports.snapshots import add_untranslated, columns_used, snapshot_json
from video_pipeline.imports.source import Location, Source, locate, read_source
from video_pipeline.masking import mask
from video_pipeline.pipeline import Pipeline
from video_pipeline.plan.model import Plan
from video_pipeline.queue.catalogs import IS_FINISHED
from video_pipeline.queue.states import ImportStatus
from video_pipeline.storage.keys import source_key

MAX_JOBS = 2_000_000
# A change to these keys changes no product's jobs.
_OPERATING_KEYS = {"source", "schedule", "providers", "budget", "priority", "holds", "select"}
_NOT_OF_JOBS: dict[str, Any] = dict.fromkeys(_OPERATING_KEYS, True) | {"templates": {"__all__": {"fallback"}}}


@dataclass
class Draft:
    compiled: CompiledPlan
    source: Source
    read_at: datetime
    catalog: Catalog
    findings: list[Finding]
    columns: list[str] = field(default_factory=list)
    is_trial: bool = False
    """It publishes nothing. So it is true of a preparation too."""
    priced_at: datetime | None = None
    """Only for a preparation."""
    keeps_existing: bool = False
    renewing: set[str] = field(default_factory=set)
    """The ids of the products that are to keep nothing any more."""
    offers: dict[str, dict[str, Offer]] = field(default_factory=dict)
    """By the id of each usable product, and by locale."""
    snapshots: dict[str, str] = field(default_factory=dict)
    """JSON by its hash."""
    priorities: dict[str, float] | None = None

    @property
    def plan(self) -> Plan:
        return self.compiled.plan

    @property
    def is_whole(self) -> bool:
        """Unlike a trial of a few products."""
        return not self.is_trial or self.priced_at is not None

    @property
    def stopped(self) -> bool:
        return any(finding.action == Action.STOP_IMPORT for finding in self.findings)

    @cached_property
    def source_sha256(self) -> str:
        return sha256(self.source.data)

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two imports only if bytes, plan, pictures, prices in force and price estimates all are."""
        operating = self.plan.model_dump(mode="json", include=_OPERATING_KEYS - {"source"})
        operating |= {"fallbacks": str(self.compiled.fallbacks), "keeps_existing": self.keeps_existing}
        return sha256(canonical_json([self.source_sha256, operating, self._plan_fingerprint, sorted(self.snapshots)]))

    @property
    def product_fingerprints(self) -> dict[str, str]:
        """By product id. While one stays the same, so do the product's jobs."""
        return {
            product_id: sha256(" ".join([self._plan_fingerprint, *offers, *_snapshot_hashes(offers.values())]))[:32]
            for product_id, offers in self.offers.items()
        }

    @cached_property
    def _plan_fingerprint(self) -> str:
        """With this program's version, since another may expand the same plan differently."""
        quotes = [str(shot.quote) for recipe in self.compiled.recipes for shot in recipe.shots]
        plan = self.plan.model_dump(mode="json", exclude=_NOT_OF_JOBS)
        look = LAYOUT_VERSION, [font.name for font in font_files()]
        return sha256(
            canonical_json([__version__, plan, [*self.plan.locales], self.compiled.brand_files.of_plan, quotes, look])
        )

    @property
    def prices_until(self) -> datetime | None:
        prices = (offer.product.price for offers in self.offers.values() for offer in offers.values())
        return min((price.until for price in prices if price and price.until), default=None)


def read_draft(
    pipeline: Pipeline,
    compiled: CompiledPlan,
    location: Location | None,
    *,
    keep: bool,
    offline: bool = False,
    priced_at: datetime | None = None,
) -> Draft:
    """From the plan's source, unless `location` names another."""
    with pipeline.database.read() as tx:
        read_at = tx.now
    source = read_source(pipeline, compiled.plan, location or locate(compiled.plan))
    return draft_of(pipeline, compiled, source, read_at, keep=keep, offline=offline, priced_at=priced_at)


def draft_of(
    pipeline: Pipeline,
    compiled: CompiledPlan,
    source: Source,
    read_at: datetime,
    *,
    keep: bool,
    offline: bool = False,
    priced_at: datetime | None = None,
) -> Draft:
    """With `keep`, the pictures are stored; `offline` fetches none."""
    with pipeline.database.read() as tx:
        now = priced_at or tx.now
    catalog = read_catalog(
        source.data, compiled.plan, now, file_in_force=partial(_file_in_force, pipeline, compiled.plan)
    )
    draft = Draft(compiled, source, read_at, catalog, [*compiled.findings, *catalog.findings])
    draft.is_trial, draft.priced_at = priced_at is not None, priced_at
    products = [product for product in catalog.products if product.status == ProductStatus.VALID]
    if (jobs := len(products) * len(compiled.recipes) * len(compiled.plan.aspect_ratios)) > MAX_JOBS:
        reason = f"one import may make {MAX_JOBS:,} jobs at most; use `select`, or split the plan"
        draft.findings.append(Finding(None, "jobs", f"{jobs:,}", reason, Action.STOP_IMPORT))
    if draft.stopped:
        return draft
    draft.columns = columns_used(compiled, catalog)
    draft.priorities = read_priorities(compiled.plan, catalog, draft.findings)
    locales = list(dict.fromkeys(recipe.locale for recipe in compiled.recipes))
    priced_locales = _locales_with_prices(compiled)
    markets = [{code: local for code in locales if (local := _offered(product, code))} for product in products]
    with pipeline.database.read() as tx:
        prior_prices = PriorPrices(tx, compiled.plan.catalog, markets, priced_locales)
    markets = [{code: prior_prices.added_to(local, code, now) for code, local in market.items()} for market in markets]
    shown = {recipe.name: recipe.ad.pictures for recipe in compiled.recipes if recipe.ad and recipe.ad.pictures > 1}
    offered = (each for market in markets for local in market.values() for each in (local, *_further(local, shown)))
    pictures = check_pictures(pipeline, compiled.plan, offered, keep=keep, offline=offline)
    for product, market in zip(products, markets, strict=True):
        made = {id(local): local for local in market.values()}
        for local in made.values():
            add_untranslated(local, product, draft.columns)
        offers = {identity: _offer(draft, local, _further(local, shown), pictures) for identity, local in made.items()}
        if usable := {code: offer for code, local in market.items() if (offer := offers[id(local)])}:
            for code in priced_locales.intersection(usable) if not priced_at else ():
                usable[code] = _with_coming_prices(draft, usable[code], code, prior_prices)
            draft.offers[product.id] = usable
        elif market:
            product.status = ProductStatus.INVALID
    return draft


def _file_in_force(pipeline: Pipeline, plan: Plan) -> bytes | None:
    """The latest one that did not itself seem cut off, or a second import of such a file would pass."""
    imports = tables.catalog_import.c
    seemed_cut_off = select(tables.finding).filter_by(import_id=imports.id, reason=PRICE_CUT_SHORT).exists()
    accepted = select(imports.source_sha256).filter_by(
        catalog=plan.catalog, is_trial=False, status=ImportStatus.ACCEPTED
    )
    with pipeline.database.read() as tx:
        digest = tx.scalar(accepted.where(IS_FINISHED, ~seemed_cut_off).order_by(imports.id.desc()).limit(1))
    return pipeline.store.read(source_key(digest)) if digest and pipeline.store.exists(source_key(digest)) else None


def _offered(product: Product, locale: str) -> Product | None:
    local = product.in_locale(locale)
    return local if local and local.status == ProductStatus.VALID else None


def _locales_with_prices(compiled: CompiledPlan) -> set[str]:
    return {recipe.locale for recipe in compiled.recipes if recipe.ad and recipe.price_names}


def _further(product: Product, shown_by_template: Mapping[str, int]) -> list[Product]:
    """The product once more for each further picture that a scene shows, since a check is of one picture."""
    if not product.more_image_urls:
        return []
    count = max((shown for name, shown in shown_by_template.items() if product.is_taken_by(name)), default=1)
    # The name tells a picture whose link has moved from the product's other ones.
    urls = enumerate(product.more_image_urls[: count - 1], 2)
    return [replace(product, image_url=url, name=f"{product.name} {number}") for number, url in urls]


def _offer(
    draft: Draft, product: Product, further: list[Product], checks: Mapping[str, Mapping[str, PictureCheck]]
) -> Offer | None:
    pictures: dict[str, None] = {}
    for each in product, *further:
        check = checks[each.image_url][each.id]
        if check.reason:
            # An ad does without a further picture.
            name, action = ("image_url", check.action) if each is product else ("further_pictures", Action.WARNING)
            draft.findings.append(Finding(each.row, name, mask(each.image_url)[:300], check.reason, action, each.id))
        if check.sha256:
            pictures[check.sha256] = None
        elif each is product:
            return None
    main, *others = pictures
    snapshot = snapshot_json(product, main, draft.columns, others)
    draft.snapshots[snapshot_hash := sha256(snapshot)] = snapshot
    return Offer(product, main, snapshot_hash, (main, *others))


def _with_coming_prices(draft: Draft, offer: Offer, locale: str, prior_prices: PriorPrices) -> Offer:
    price, coming = offer.product.price, []
    while price and price.until and price.then:
        product = prior_prices.added_to(replace(offer.product, price=price.then), locale, price.until)
        snapshot = snapshot_json(product, offer.image_sha256, draft.columns, offer.pictures[1:])
        draft.snapshots[snapshot_hash := sha256(snapshot)] = snapshot
        coming.append(offer._replace(product=product, snapshot_hash=snapshot_hash))
        price = price.then
    return offer._replace(coming=tuple(coming)) if coming else offer


def _snapshot_hashes(offers: Iterable[Offer]) -> Iterator[str]:
    for offer in offers:
        yield offer.snapshot_hash
        for coming in offer.coming:
            yield coming.snapshot_hash
