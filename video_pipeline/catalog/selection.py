"""The `select` of the plan and of its templates: which products get which videos."""

import re
from collections.abc import Callable, Set

from video_pipeline.catalog.building import Candidate, categories
from video_pipeline.catalog.platforms.platform import Platform
from video_pipeline.catalog.problems import finding
from video_pipeline.catalog.product import ProductStatus
from video_pipeline.catalog.row import Row
from video_pipeline.findings import Action, Finding
from video_pipeline.plan.model import Plan, Selection

_TAG_COLUMNS = ("tags", "product_tags", "tags_x_y_z")


def select(candidates: list[Candidate], plan: Plan, platform: Platform, fields: Set[str]) -> list[Finding]:
    """Skip the products that the plan leaves out, and tell the others which templates take them."""
    selector = _Selector(candidates, platform, fields)
    live = [candidate for candidate in candidates if candidate.product.status is not ProductStatus.SKIPPED]
    chosen = selector.matching(live, plan.select, "select")
    untaken = _share_out(chosen, plan, selector)
    chosen = _limited([candidate for candidate in chosen if candidate not in untaken], plan.select)
    findings = selector.findings
    if left_out := set(live).difference(chosen, untaken):
        reason = "these products are outside the trial or the plan's `select`; widen that to give them videos"
        findings.append(finding(None, "select", f"{len(left_out):,} of {len(live):,}", reason, Action.SKIPPED))
    for candidate in left_out | untaken:
        candidate.skip()
    for candidate in untaken:
        reason = "no template takes this product; widen a template's `select`, or add it to the plan's `select.exclude`"
        candidate.report(candidate.product.row, "templates", candidate.product.name, reason, Action.WARNING)
    return findings


def _share_out(candidates: list[Candidate], plan: Plan, selector: "_Selector") -> set[Candidate]:
    """Returns those that no template takes."""
    if all(template.select == Selection() for template in plan.templates.values()):
        return set()
    taken = {
        name: set(_limited(selector.matching(candidates, template.select, f"templates.{name}.select"), template.select))
        for name, template in plan.templates.items()
    }
    for candidate in candidates:
        names = tuple(name for name in taken if candidate in taken[name])
        for product in filter(None, (candidate.product, *candidate.product.markets.values())):
            product.templates = None if len(names) == len(taken) else names
    return set(candidates).difference(*taken.values())


class _Selector:
    def __init__(self, every: list[Candidate], platform: Platform, fields: Set[str]) -> None:
        self._every, self._platform, self._fields = every, platform, fields
        self.findings: list[Finding] = []

    def matching(self, candidates: list[Candidate], selection: Selection, key: str) -> list[Candidate]:
        """All but the limit."""
        filters: dict[str, tuple[dict[str, str], Callable[[Candidate], set[str]]]] = {
            "ids": ({each: each for each in selection.ids}, _ids),
            "categories": ({_category_key(each): each for each in selection.categories}, self._categories),
            "tags": ({each.casefold(): each for each in selection.tags}, _tags),
            "exclude": ({each: each for each in selection.exclude}, _ids),
        }
        for name, (wanted, own) in filters.items():
            if wanted:
                keeps_matches = name != "exclude"
                candidates = [each for each in candidates if bool(wanted.keys() & own(each)) == keeps_matches]
                unknown = set(wanted).difference(*map(own, self._every))
                self.findings += _unmatched(f"{key}.{name}", {wanted[each] for each in unknown})
        if selection.in_stock and self._fields.isdisjoint({"in_stock", "quantity"}):
            reason = "the file has no stock column, so every product counts as in stock; export one, or set `columns`"
            self.findings.append(finding(None, f"{key}.in_stock", "", reason, Action.WARNING))
        return list(filter(_in_stock, candidates)) if selection.in_stock else candidates

    def _categories(self, candidate: Candidate) -> set[str]:
        return _categories(candidate, self._platform)


def _limited(candidates: list[Candidate], selection: Selection) -> list[Candidate]:
    """By id, so that sorting the file does not change the choice."""
    if not selection.limit:
        return candidates
    valid = [candidate for candidate in candidates if candidate.product.status is ProductStatus.VALID]
    left_out = set(sorted(valid, key=lambda candidate: candidate.product.id)[selection.limit :])
    return [candidate for candidate in candidates if candidate not in left_out]


def _tags(candidate: Candidate) -> set[str]:
    cells = (
        str(row.extra.get(column, "")) for row in _with_translations(candidate.family.head) for column in _TAG_COLUMNS
    )
    return {tag.strip().casefold() for cell in cells for tag in re.split("[,;|]", cell)}


def _unmatched(key: str, values: set[str]) -> list[Finding]:
    reason = "no product in the file matches this; check its spelling"
    return [finding(None, key, value, reason, Action.WARNING) for value in sorted(values)]


def _ids(candidate: Candidate) -> set[str]:
    family = candidate.family
    return {family.id, family.whole, family.head.platform_id, *(row.id for row in family.variants)} - {""}


def _categories(candidate: Candidate, platform: Platform) -> set[str]:
    """Every run of levels, so that `Shirts`, `Clothing` and `Clothing > Shirts` all find `Clothing > Shirts > Silk`."""
    rows = _with_translations(candidate.family.head)
    paths = [_category_key(path).split(">")[:10] for row in rows for path in categories(row, platform)]
    return {">".join(path[start:end]) for path in paths for end in range(len(path) + 1) for start in range(end)}


def _category_key(path: str) -> str:
    return ">".join(level.strip() for level in path.casefold().split(">"))


def _in_stock(candidate: Candidate) -> bool:
    head, variants = candidate.family.head, candidate.family.variants
    if head.in_stock and head not in variants and not any(row.in_stock for row in variants):
        return not head.sold_out
    rows = variants or (list(head.translations.values()) if head.only_translated else [head])
    return any(not row.sold_out and not row.why_off_sale for row in rows)


def _with_translations(row: Row) -> list[Row]:
    return [row, *row.translations.values()]
