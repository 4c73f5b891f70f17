"""What an import, or a dry run of one, found and did."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Any

from video_pipeline.catalog.product import Catalog, Product, ProductStatus
from video_pipeline.findings import Action, Finding
from video_pipeline.imports.feed_ids import Match
from video_pipeline.masking import is_signed, mask
from video_pipeline.queue.states import ImportStatus
from video_pipeline.spending.backlog import Backlog
from video_pipeline.spreadsheet import to_csv

REPORT_COLUMNS = ("row", "field", "value", "reason", "action", "product_id")
_AWAITING_PERSON = (Action.HOLD_IMPORT, Action.COPY_REVIEW, Action.IMAGE_REVIEW)


@dataclass
class Counts:
    """Stored with the import."""

    products_valid: int = 0
    products_skipped: int = 0
    products_invalid: int = 0
    products_added: int = 0
    products_changed: int = 0
    products_removed: int = 0
    jobs_new: int = 0
    jobs_reused: int = 0
    jobs_replaced: int = 0
    clips: int = 0
    clips_to_buy: int = 0
    clips_held: int = 0
    products_keeping: int = 0
    """Of those that it changed."""


@dataclass
class ImportReport:
    catalog: str
    source: str
    source_sha256: str
    file: Catalog
    status: ImportStatus = ImportStatus.ACCEPTED
    findings: list[Finding] = field(default_factory=list)
    counts: Counts = field(default_factory=Counts)
    estimate_usd: Decimal | None = Decimal(0)
    backlog: Backlog | None = None
    clips_saved: int = 0
    saved_usd: Decimal | None = Decimal(0)
    """These two are what `clip_ratio` saves."""
    rendered_again: int = 0
    """How many videos are made anew from clips that are there already."""
    withdrawn: dict[str, int] = field(default_factory=dict)
    """How many videos it takes out of the feeds, by cause."""
    sample_ids: dict[str, list[str]] = field(default_factory=dict)
    """For each feed, to compare with those in the platform's catalog."""
    id_matches: dict[str, Match] = field(default_factory=dict)
    """For each feed, if `check` was given a platform's export."""
    priced_at: datetime | None = None
    """Only for a preparation."""
    import_id: int | None = None
    corrects_import_id: int | None = None
    unchanged: bool = False
    """It equals an import already stored, which `import_id` then names."""

    def count_products(self) -> None:
        statuses = Counter(product.status for product in self.file.products)
        self.counts.products_valid = statuses[ProductStatus.VALID]
        self.counts.products_skipped = statuses[ProductStatus.SKIPPED]
        self.counts.products_invalid = statuses[ProductStatus.INVALID]

    @property
    def awaits_person(self) -> bool:
        return bool(self.counts.clips_held) or any(finding.action in _AWAITING_PERSON for finding in self.findings)

    def as_json(self) -> dict[str, Any]:
        counts = self.counts
        return {
            "catalog": self.catalog,
            "accepted": self.status == ImportStatus.ACCEPTED,
            "status": self.status,
            "import_id": self.import_id,
            "corrects_import_id": self.corrects_import_id,
            "prepared_as_of": self.priced_at,
            "unchanged": self.unchanged,
            "source": self.source,
            "source_sha256": self.source_sha256,
            "encoding": self.file.encoding,
            "platform": self.file.platform,
            "columns": self.file.columns,
            "products": [_product_json(product) for product in self.file.products],
            "findings": [{name: getattr(finding, name) for name in REPORT_COLUMNS} for finding in self.findings],
            "product_changes": {name: getattr(counts, f"products_{name}") for name in ("added", "changed", "removed")},
            "jobs": {"new": counts.jobs_new, "reused": counts.jobs_reused},
            "jobs_replaced": counts.jobs_replaced,
            "clips_to_buy": counts.clips_to_buy,
            "clips_held": counts.clips_held,
            "clips_saved": self.clips_saved,
            "saved_usd": self.saved_usd,
            "videos_rendered_again": self.rendered_again,
            "videos_withdrawn": self.withdrawn,
            "sample_ids": self.sample_ids,
            "id_matches": {feed: match._asdict() for feed, match in self.id_matches.items()},
            "estimate_usd": self.estimate_usd,
            "days_at_budget": self.backlog and self.backlog.days,
            "done_on": self.backlog and self.backlog.done_on,
        }


def findings_csv(findings: Iterable[Finding]) -> bytes:
    rows = ([getattr(finding, name) for name in REPORT_COLUMNS] for finding in findings)
    # With a byte order mark, without which Excel misreads anything but ASCII.
    return to_csv(REPORT_COLUMNS, rows).encode("utf-8-sig")


def by_cause(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Findings with one cause together, the gravest and commonest first."""
    groups: dict[tuple[str, str, str], list[Finding]] = defaultdict(list)
    for finding in findings:
        groups[finding.action, finding.field, finding.reason].append(finding)
    return sorted(groups.values(), key=lambda group: (list(Action).index(group[0].action), -len(group)))


def _product_json(product: Product) -> dict[str, Any]:
    price = product.price
    return {
        "id": product.id,
        "row": product.row,
        "name": product.name,
        "price": price and f"{price.amount:f}",
        "regular_price": price and f"{price.regular:f}",
        "currency": price and price.currency,
        "price_varies": bool(price and price.varies),
        "image_url": (mask(product.image_url) if is_signed(product.image_url) else product.image_url) or None,
        "item_ids": product.item_ids,
        "status": product.status,
    }
