"""Where one video is listed, by the same code that writes the feeds."""

from dataclasses import dataclass, field

from video_pipeline.db.database import Transaction
from video_pipeline.delivery.feeds import build_feed
from video_pipeline.delivery.listing import Video, list_videos
from video_pipeline.delivery.page_videos import possible_names
from video_pipeline.plan.audiences import audiences
from video_pipeline.plan.feed_limits import is_chosen
from video_pipeline.plan.model import Plan, Platform, VideoChoice
from video_pipeline.queue.catalogs import import_in, plan_of
from video_pipeline.queue.states import Cut, Role, State
from video_pipeline.reports.lineage import Lineage
from video_pipeline.storage.keys import page_keys, public_video_key
from video_pipeline.storage.store import Store

_WHY_NOT = {
    State.SUPERSEDED: "a later import replaced it",
    State.BLOCKED: "its product is blocked",
    State.REJECTED: "it was rejected",
    State.REVIEW: "it waits for review",
}


@dataclass(frozen=True)
class Placement:
    platform: Platform
    feeds: list[str]
    """The files that list it."""
    why_not: str | None


@dataclass(frozen=True)
class Placements:
    why_not: str | None = None
    """Why it is published nowhere."""
    platforms: list[Placement] = field(default_factory=list)
    item_ids: tuple[str, ...] = ()
    url: str | None = None
    is_stand_in: bool = False


def placements_of(tx: Transaction, store: Store, job: Lineage, products_job_ids: list[int]) -> Placements:
    """The product's other jobs count too, as a platform takes only so many videos for each item."""
    in_force = import_in(tx, job.catalog, Role.IN_FORCE)
    unpublished = (
        "it is made ahead, for a coming sale or catalog" if job.imports[-1].is_prepared else "it belongs to a trial"
    )
    if not in_force:
        return Placements(unpublished)
    plan = plan_of(in_force)
    listing = list_videos(tx, in_force, plan, products_job_ids)
    listed = sorted(listing.videos)
    video = next((each for each in (*listed, *listing.page_cuts) if each.key == job.key), None)
    if not video and job.state != State.COMPLETE:
        return Placements(_WHY_NOT.get(State(job.state), "it is not finished"))
    if not video:
        reasons = list_videos(tx, in_force, plan, [job.id]).withheld[job.product_id]
        return Placements(reasons[0] if reasons else unpublished)
    if not (destinations := plan.destinations):
        return Placements("the plan names no destination")
    keys = [public_video_key(destinations.prefix, job.catalog, video.sha256)]
    if job.cut == Cut.PAGE:
        keys = [page_keys(destinations.prefix, job.catalog, name)[0] for name in possible_names(job.product_id)]
    if not (public_key := next(filter(store.exists, keys), None)):
        return Placements("it waits for the next export")
    feeds = {} if job.cut == Cut.PAGE else destinations.feeds
    platforms = [_placement(plan, platform, choice, video, listed) for platform, choice in feeds.items()]
    url = destinations.base_url and destinations.base_url + public_key.removeprefix(destinations.prefix)
    return Placements(None, platforms, video.item_ids, url, video.is_stand_in)


def _placement(plan: Plan, platform: Platform, choice: VideoChoice, video: Video, listed: list[Video]) -> Placement:
    creative = video.creative
    if not is_chosen(choice, creative.template, creative.variant, creative.aspect_ratio):
        return Placement(platform, [], "the plan chooses other videos for it")
    feeds, why_not = [], "it has as many of this product's videos as it takes"
    for audience in audiences(plan, platform):
        # The checksum stands for the address, which is made of it.
        feed = build_feed(plan, platform, choice, audience, [(each.sha256, each) for each in listed])
        if audience.locale == creative.locale and video.sha256.encode() in feed.content:
            feeds.append(f"{platform}-{audience.name}.csv")
        alone = build_feed(plan, platform, choice, audience, [(video.sha256, video)])
        why_not = next(iter(alone.skipped), why_not)
    return Placement(platform, feeds, None if feeds else why_not)
