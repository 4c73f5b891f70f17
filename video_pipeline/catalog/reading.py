"""Reads a catalog file's bytes into validated products."""

from datetime import datetime
from itertools import chain, islice

from video_pipeline.catalog.building import Builder, Candidate
from video_pipeline.catalog.files.limits import MAX_FILE_BYTES
from video_pipeline.catalog.files.shopify_reply import SHOPIFY_REPLY_START, ShopifyReply
from video_pipeline.catalog.files.table import Table, open_table, table_of
from video_pipeline.catalog.last_price import FileInForce, check_last_price
from video_pipeline.catalog.layout import Layout
from video_pipeline.catalog.markets import attach_translations
from video_pipeline.catalog.platforms import known_headers
from video_pipeline.catalog.platforms.plain import PLAIN
from video_pipeline.catalog.prices.pricing import Pricing
from video_pipeline.catalog.problems import Unreadable, finding
from video_pipeline.catalog.product import Catalog
from video_pipeline.catalog.row import Row
from video_pipeline.catalog.selection import select
from video_pipeline.catalog.translations import report_untranslated_names
from video_pipeline.catalog.validation import report_doubtful_item_ids, validate
from video_pipeline.findings import Action, Finding
from video_pipeline.plan.model import Plan

__all__ = ["MAX_FILE_BYTES", "read_catalog"]


_SAMPLE_RECORDS = 200


def read_catalog(data: bytes, plan: Plan, now: datetime, *, file_in_force: FileInForce | None = None) -> Catalog:
    """Every product in the file, with the prices in force at `now`. Bad input becomes findings, never an error.

    `file_in_force` gives the bytes of the import in force. It is called only if this file may end inside a price.
    """
    catalog = Catalog([], [])
    try:
        if data.startswith(SHOPIFY_REPLY_START):
            reply = ShopifyReply(data)
            table, plan = table_of(reply.records(), None), reply.plan_with_its_columns(plan)
        else:
            table = open_table(data, plan, known_headers(plan))
        layout, rows = _read_rows(table, plan, catalog, file_in_force)
    except Unreadable as error:
        catalog.findings.append(error.finding)
        return catalog
    if rows:
        candidates = _read_products(rows, layout, plan, now, catalog)
        catalog.products = [candidate.product for candidate in candidates]
        catalog.findings += (found for candidate in candidates for found in _distinct(candidate))
        catalog.findings.sort(key=lambda found: found.row or 0)
    return catalog


def _read_rows(
    table: Table, plan: Plan, catalog: Catalog, file_in_force: FileInForce | None
) -> tuple[Layout, list[Row]]:
    """No rows, if the columns cannot be used."""
    sample = list(islice(table.records, _SAMPLE_RECORDS))
    layout = Layout(table.headers, [record for _, record in sample], plan)
    catalog.encoding, catalog.platform = table.encoding, layout.platform.name
    catalog.columns, catalog.extra_columns = layout.header_by_field, layout.extra_columns
    catalog.findings += table.findings + layout.findings
    if any(found.action is Action.STOP_IMPORT for found in layout.findings):
        return layout, []
    if not sample:
        raise Unreadable("the file has a header and no products; export the catalog again")
    rows = []
    for number, record in chain(sample, table.records):
        rows.append(layout.row(number, record))
        layout.shop_markets.note(record)
    if file_in_force and table.open_ended_row == number:
        check_last_price(rows[-1], record, layout, plan, file_in_force)
    catalog.rows = len(rows)
    return layout, rows


def _read_products(rows: list[Row], layout: Layout, plan: Plan, now: datetime, catalog: Catalog) -> list[Candidate]:
    platform = layout.platform
    base_rows, locale_findings = attach_translations(rows, plan.locales)
    builder = Builder(layout, plan, Pricing(rows, platform, plan, now), now)
    candidates = builder.candidates(platform.fold(base_rows))
    candidates.sort(key=lambda candidate: candidate.product.row)
    on_bad_id = Action.STOP_IMPORT if plan.on_bad_id == "stop" else Action.ROW_INVALID
    validate(candidates, allow_paths=platform is PLAIN, on_bad_id=on_bad_id)
    report_doubtful_item_ids(candidates, builder.doubtful_item_ids)
    catalog.findings += locale_findings + builder.feed_ids.findings
    catalog.findings += layout.shop_markets.unsettled_locales().values()
    catalog.findings += select(candidates, plan, platform, catalog.columns.keys())
    catalog.findings += report_untranslated_names(candidates, plan, layout.locales_with("name"))

    taxed = plan.tax_rate or any(market.tax_rate for market in plan.locales.values())
    if taxed and not any(part.net_price for row in rows for part in (row, *row.market_columns.values())):
        reason = "no tax was added, as the prices count as gross; if they are net, set `columns: {net_price: ...}`"
        catalog.findings.append(finding(None, "tax_rate", "", reason, Action.WARNING))
    return candidates


def _distinct(candidate: Candidate) -> list[Finding]:
    """A cell that every market inherits is reported once, with its gravest consequence."""
    first = {(found.row, found.field, found.value, found.reason): found for found in reversed(candidate.findings)}
    return list(reversed(first.values()))
