"""An import's report in the terminal."""

from video_pipeline.cli.terminal import print_facts, say
from video_pipeline.findings import Action, Finding
from video_pipeline.imports.report import ImportReport, by_cause
from video_pipeline.money import dollars
from video_pipeline.queue.states import ImportStatus
from video_pipeline.words import counted

_MAIN_FIELDS = ("group", "id", "name", "price", "net_price", "sale_price", "image_url")
_EXAMPLES = 3
_CAUSES = 25
_HEADINGS = {
    Action.STOP_IMPORT: ("Stops the import", "bold red"),
    Action.HOLD_IMPORT: ("Holds the import", "bold yellow"),
    Action.HOLD_CLIPS: ("Holds clips", "bold yellow"),
    Action.ROW_INVALID: ("Invalid", "red"),
    Action.EXPANSION_INVALID: ("Some videos left out", "red"),
    Action.COPY_REVIEW: ("Copy review", "yellow"),
    Action.IMAGE_REVIEW: ("Image review", "yellow"),
    Action.WARNING: ("Warning", "yellow"),
    Action.SKIPPED: ("Skipped", "dim"),
    Action.NORMALIZED: ("Normalized", "dim"),
}


def print_report(report: ImportReport, report_uri: str | None = None) -> None:
    file, counts = report.file, report.counts
    recognised = [f"{file.platform} layout" if file.platform else None, file.encoding, counted(file.rows, "row")]
    products = [f"{counts.products_valid:,} valid"]
    products += [
        f"{n:,} {what}" for n, what in ((counts.products_skipped, "skipped"), (counts.products_invalid, "invalid")) if n
    ]
    print_facts(
        [
            ("Catalog", f"{report.catalog}, from {report.source}"),
            ("Read as", ", ".join(filter(None, recognised))),
            ("Columns", ", ".join(f"{name} = {file.columns[name]}" for name in _MAIN_FIELDS if name in file.columns)),
            ("Products", ", ".join(products)),
            *(_plan_facts(report) if report.status != ImportStatus.REJECTED else ()),
            *((f"Ids, {feed}", _ids(report, feed)) for feed in report.sample_ids),
            ("Report", report_uri if report.findings else None),
        ]
    )
    groups = by_cause(report.findings)
    for group in groups[:_CAUSES]:
        _print_cause(group)
    if len(groups) > _CAUSES:
        say(f"\nAnd {len(groups) - _CAUSES:,} more causes; --report FILE writes them all.", "dim")
    say()
    say(*_conclusion(report))


def _plan_facts(report: ImportReport) -> list[tuple[str, object]]:
    counts = report.counts
    changes = {"added": counts.products_added, "changed": counts.products_changed, "removed": counts.products_removed}
    jobs = f"{counts.jobs_new:,} new, {counts.jobs_reused:,} reused"
    clips = [f"{counts.clips_to_buy:,} to {'render' if report.estimate_usd == 0 else 'buy'} of {counts.clips:,}"]
    if counts.clips_held:
        clips.append(f"{counts.clips_held:,} held until `confirm`")
    leaving = [f"lose {counted(videos, 'video')}, as {cause}" for cause, videos in report.withdrawn.items()]
    cost = None
    if counts.clips_to_buy:
        cost = "free" if report.estimate_usd == 0 else dollars(report.estimate_usd)
        cost += (
            f", {report.backlog.when}"
            if report.backlog and (report.estimate_usd != 0 or report.backlog.days != 1)
            else ""
        )
    return [
        ("Changes", ", ".join(f"{counted(n, 'product')} {what}" for what, n in changes.items() if n) or "no product"),
        ("Jobs", jobs + (f", {counts.jobs_replaced:,} replaced or dropped" if counts.jobs_replaced else "")),
        ("Clips", ", ".join(clips)),
        ("Cost", cost),
        ("Saved", _saving(report)),
        ("Free", _free_renders(report)),
        ("Feeds", "; ".join(leaving)),
    ]


def _ids(report: ImportReport, feed: str) -> str | None:
    if not report.sample_ids[feed]:
        return None
    samples = f"such as {', '.join(report.sample_ids[feed])}"
    if not (match := report.id_matches.get(feed)):
        return samples
    theirs = f", whose ids look like {match.one_of_theirs}" if match.matching < match.of else ""
    return f"{samples}; {match.matching:,} of {match.of:,} are in the platform's export{theirs}"


def _saving(report: ImportReport) -> str | None:
    worth = f" ({dollars(report.saved_usd)})" if report.saved_usd else ""
    return f"{counted(report.clips_saved, 'clip')}{worth}, by `clip_ratio`" if report.clips_saved else None


def _free_renders(report: ImportReport) -> str | None:
    if not report.rendered_again:
        return None
    videos = counted(report.rendered_again, "video")
    return f"{videos} to render from stored clips. The old ones stay listed until then, unless their price changed"


def _print_cause(group: list[Finding]) -> None:
    first = group[0]
    heading, style = _HEADINGS[first.action]
    say()
    say(f"{heading}{f' ({len(group):,})' if len(group) > 1 else ''}: {first.field}: {first.reason}", style)
    for finding in group[:_EXAMPLES]:
        place = ", ".join(filter(None, (f"row {finding.row}" if finding.row else "", finding.product_id)))
        value = finding.value and f'"{finding.value[:100]}"'
        if place or value:
            say("  " + ": ".join(filter(None, (place, value))))
    if len(group) > _EXAMPLES:
        say(f"  and {len(group) - _EXAMPLES:,} more", "dim")


def _conclusion(report: ImportReport) -> tuple[str, str]:
    if report.status == ImportStatus.OVERTAKEN:
        return (
            f"Import {report.import_id} read the source more recently, so this one was dropped. No job was changed.",
            "yellow",
        )
    style = {ImportStatus.ACCEPTED: "green", ImportStatus.HELD: "yellow", ImportStatus.REJECTED: "red"}[report.status]
    if report.import_id is None:
        return f"This import would be {report.status}. Nothing was changed.", style
    if report.status == ImportStatus.HELD:
        return (
            f"Import {report.import_id} is held. Only videos whose price it changes have left the feeds.",
            style,
        )
    if report.status == ImportStatus.REJECTED:
        return f"Import {report.import_id} is {report.status}. No job was changed.", style
    if report.priced_at:
        as_of = f"{report.priced_at:%Y-%m-%d %H:%M} UTC"
        return f"Import {report.import_id} is prepared as of {as_of}. Its videos are made, but not published.", style
    if report.unchanged:
        return f"Nothing has changed since import {report.import_id}.", style
    corrects = f" It corrects import {report.corrects_import_id}." if report.corrects_import_id else ""
    return f"Import {report.import_id} is accepted.{corrects}", style
