"""A preview, an export and the bill in the terminal."""

from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from video_pipeline.cli.terminal import plain, print_facts, print_table, say
from video_pipeline.money import dollars
from video_pipeline.words import counted

if TYPE_CHECKING:
    from video_pipeline.delivery.export import Export
    from video_pipeline.delivery.preview import Preview
    from video_pipeline.reports.costs import Amount, Costs
    from video_pipeline.reports.deliveries import ShopStatus


def print_preview(preview: "Preview", file: Path) -> None:
    for finding in preview.findings:
        say(f"{finding.product_id or finding.value}, {finding.field}: {finding.reason}", "yellow")
    say(f"Wrote {file}, with {counted(preview.shown, 'video')}. Nothing was bought.")
    if preview.rendered:
        say(f"Rendered {counted(len(preview.rendered), 'ad')} into {preview.rendered[0].parent}.")
    if left_out := preview.videos - preview.shown:
        say(f"{left_out:,} more did not fit; narrow the choice with --sku or --locale.")


def print_export(export: "Export") -> None:
    say(f"{export.catalog}: exported {counted(export.videos, 'video')} of import {export.import_id}", "bold")
    changes = f"{counted(export.copied, 'video')} copied, {counted(export.removed, 'file')} removed"
    print_facts(
        [
            ("Manifest", export.manifest_uri),
            ("Pages", export.pages_uri and f"{export.pages_uri}  {counted(export.page_videos, 'video')}"),
            ("Public", changes if export.copied or export.removed else None),
            ("Stand-ins", f"{export.stand_ins:,}, until their replacements are ready" if export.stand_ins else None),
            ("Withheld", _reasons(export.withheld)),
        ]
    )
    print_facts((f"{feed.platform} {feed.locale}", f"{feed.url}  {counted(feed.rows, 'row')}") for feed in export.feeds)
    print_what_is_left_out(export)


def print_shops(shops: "list[ShopStatus]") -> None:
    for shop in shops:
        say(f"shopify://{shop.shop}: {shop}")
        for remark in shop.remarks():
            say(remark, "yellow")


def print_what_is_left_out(export: "Export") -> None:
    from video_pipeline.delivery.export import MISSING

    for feed in export.feeds:
        if feed.skipped:
            verb = "skips" if feed.rows else "is empty, as it skips"
            say(f"{PurePosixPath(feed.uri).name} {verb} {_reasons(feed.skipped)}", "yellow")
    if export.withheld and not export.videos:
        say(f"No video is listed: {_reasons(export.withheld)}", "yellow")
    if MISSING in export.withheld:
        say("`video-pipeline verify --repair` gets the missing videos back, free of charge.", "yellow")


def print_costs(costs: "Costs") -> None:
    if not costs.groups:
        say("Nothing was sent to a provider in this period.")
        return
    rows = [
        (name, f"{bill.total.clips:,}", *map(_money, (bill.billed, bill.estimated, bill.total, bill.saved_by_reuse)))
        for name, bill in [*costs.groups.items(), ("All", costs.all)]
    ]
    amounts = ("Clips", "Billed", "Estimated", "Total", "Reuse saved")
    print_table((costs.by.title(), *amounts), [*rows[:-1], [plain(cell, "bold") for cell in rows[-1]]], right=amounts)
    if losses := [name for name, amount in costs.all.losses().items() if amount.clips]:
        say("\nOf the total:")
        header = [name.replace("_", " ").capitalize() for name in losses]
        lost = ((name, *(_money(bill.losses()[loss]) for loss in losses)) for name, bill in costs.groups.items())
        print_table((costs.by.title(), *header), lost, right=header)
    if unpriced := costs.all.total.unpriced_clips:
        say(f"\nNo price is known for {counted(unpriced, 'clip')}; set `usd_per_clip` to price future clips.")


def _money(amount: "Amount") -> str:
    if amount.usd is None and amount.known_usd:
        return f"{dollars(amount.known_usd)} + unknown"
    return dollars(amount.usd)


def _reasons(counts: dict[str, int]) -> str:
    return "; ".join(f"{count:,} ({reason})" for reason, count in counts.items())
