"""The queue's health in the terminal."""

from collections.abc import Iterator, Mapping

from video_pipeline.cli.terminal import STATE_STYLES, duration, plain, print_facts, print_table, say
from video_pipeline.money import dollars
from video_pipeline.plan.feed_ids import HOW_TO_CHOOSE
from video_pipeline.queue.states import ImportStatus, State
from video_pipeline.reports.status import CatalogStatus, Status
from video_pipeline.spending.backlog import Backlog
from video_pipeline.words import counted

_BLOCKS_SHOWN = 20


def print_status(status: Status, backlogs: Mapping[str, Backlog]) -> None:
    if not status.catalogs:
        say("Nothing has been imported here. Start with `video-pipeline run PLAN`, or check VIDEO_PIPELINE_HOME.")
        return
    times = status.mean_seconds_in_state
    states = [state for state in State if state in status.jobs or state in times]
    rows = [
        (
            plain(state, STATE_STYLES.get(state, "")),
            f"{status.jobs.get(state, 0):,}",
            duration(times[state]) if state in times else "",
        )
        for state in states
    ]
    print_table(("State", "Jobs", "Mean time"), rows, right=("Jobs", "Mean time"))
    say()
    unpriced = f", of which {status.unpriced_clips:,} at an unknown price" if status.unpriced_clips else ""
    print_facts(
        [
            ("Queue age", duration(status.queue_age_seconds)),
            ("Attempts", f"{status.attempts:,}"),
            ("Unknown submits", f"{status.unknown_submits:,}"),
            ("Expired leases", f"{status.expired_leases:,}"),
            ("Invalid rows", f"{status.invalid_rows:,}"),
            ("Review backlog", f"{status.review_backlog:,}"),
            ("Spend", f"{dollars(status.usd_charged)} for {counted(status.clips_charged, 'clip')}{unpriced}"),
            (
                "Monthly cap",
                None if status.usd_per_month is None else f"{dollars(status.usd_per_month)}, over all catalogs",
            ),
            *((catalog.name, _describe(catalog)) for catalog in status.catalogs),
            *((f"{name} backlog", str(backlog)) for name, backlog in backlogs.items()),
            *((f"shopify://{shop.shop}", str(shop)) for catalog in status.catalogs for shop in catalog.shops),
        ]
    )
    if status.blocks:
        say()
        blocks = [(b.name, b.catalog or "all", b.since, b.actor, b.reason) for b in status.blocks[-_BLOCKS_SHOWN:]]
        print_table(("Blocked", "Catalog", "Since (UTC)", "By", "Reason"), blocks)
    if len(status.blocks) > _BLOCKS_SHOWN:
        say(f"These are the latest of {len(status.blocks):,} blocks; --json lists them all.", "dim")
    print_what_waits(status)


def print_what_waits(status: Status) -> None:
    for line in _what_waits(status):
        say(f"\n{line}", "yellow")


def _what_waits(status: Status) -> Iterator[str]:
    for pause in status.pauses:
        if pause.automatic:
            yield (
                f"Paused: {pause.scope}: {pause.error_class}: {pause.reason}\n"
                f"  The next probe is due at {pause.probe_at:%H:%M:%S} UTC. To go on now: video-pipeline resume"
            )
        else:
            yield f"Paused: {pause.scope}, by {pause.actor}: {pause.reason}\n  video-pipeline resume"
    for catalog in status.catalogs:
        for problem in catalog.adapter_problems:
            yield f"{catalog.name} waits: {problem}.\n  Install it, and start the workers again."
        for feed in catalog.feeds_without_id:
            yield f"{catalog.name}'s {feed} feed may list the wrong ids.\n  In the plan, {HOW_TO_CHOOSE}."
        for shop in catalog.shops:
            yield from shop.remarks()
        if catalog.budget_wait:
            yield f"{catalog.name} waits. {catalog.budget_wait} Days and months begin at midnight UTC."
        if catalog.latest_import_status != ImportStatus.ACCEPTED:
            yield (
                f"{catalog.name}'s latest import is {catalog.latest_import_status}.\n"
                f"  video-pipeline show --import {catalog.latest_import_id}"
            )
    for parked in status.parked:
        yield f"{counted(parked.jobs, 'job')} parked: {parked.error_class}.\n  video-pipeline show {parked.example_key}"
    if status.review_backlog:
        yield f"{counted(status.review_backlog, 'job')} to review.\n  video-pipeline review"


def _describe(catalog: CatalogStatus) -> str:
    clips = f"{catalog.clips_today:,}" + ("" if catalog.clips_per_day is None else f" of {catalog.clips_per_day:,}")
    usd = dollars(catalog.usd_today) + ("" if catalog.usd_per_day is None else f" of {dollars(catalog.usd_per_day)}")
    current = (
        f"import {catalog.import_id} of {catalog.imported_at:%Y-%m-%d %H:%M} UTC" if catalog.import_id else "no import"
    )
    month = dollars(catalog.usd_this_month)
    month += "" if catalog.usd_per_month is None else f" of {dollars(catalog.usd_per_month)}"
    return f"{current} in force; today {clips} clips, {usd}; this month {month}"
