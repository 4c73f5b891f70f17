"""Each platform's feed for one audience. Machines read these, so no id is escaped for spreadsheets."""

import csv
import io
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from video_pipeline.delivery.listing import Video
from video_pipeline.plan.audiences import Audience
from video_pipeline.plan.feed_limits import FEED_LIMITS, is_chosen
from video_pipeline.plan.model import Plan, Platform, VideoChoice

_GOOGLE_VIDEOS_PER_ITEM = 10
_META_VIDEOS_PER_ITEM = 20
_TIKTOK_ITEMS_PER_ROW = 20

Link = tuple[str, Video]
"""A video with its public URL."""
_Rows = Iterator[Sequence[str]]


@dataclass(frozen=True)
class Feed:
    content: bytes
    """Its rows, without the header."""
    rows: int
    skipped: Counter[str]
    """By reason."""


def build_feed(plan: Plan, platform: Platform, choice: VideoChoice, audience: Audience, links: Iterable[Link]) -> Feed:
    skipped: Counter[str] = Counter()
    accepted = []
    for url, video in links:
        slot, frame = video.creative, (video.width, video.height)
        if slot.locale != audience.locale or not is_chosen(choice, slot.template, slot.variant, slot.aspect_ratio):
            continue
        if platform in video.feed_ids or not choice.lists_skus:
            ids = video.feed_ids.get(platform, {})
            video = video._replace(item_ids=tuple(dict.fromkeys(ids[each] for each in video.item_ids if each in ids)))
        if refusal := FEED_LIMITS[platform].refusal(video.seconds, slot.aspect_ratio, frame, video.size_bytes):
            skipped[refusal] += 1
        elif video.shown_price and audience.spans_markets:
            skipped["other markets see this feed too, so prices go only in country feeds"] += 1
        elif not video.item_ids:
            skipped["the product has no usable item id"] += 1
        else:
            accepted.append((url, video))
    accepted.sort(key=_preference(plan, choice))
    match platform:
        case "google":
            rows = list(_google(accepted, skipped))
        case "tiktok":
            rows = list(_tiktok(accepted, skipped))
        case "meta" if audience.override:
            rows = list(_meta_override(accepted, skipped, audience.override))
        case "meta":
            rows = list(_meta(accepted, skipped, _meta_width(plan, choice)))
    return Feed(_as_csv(rows), len(rows), +skipped)


def feed_header(plan: Plan, platform: Platform, audience: Audience) -> bytes:
    match platform:
        case "google":
            return _as_csv([("id", "video_link")])
        case "tiktok":
            return _as_csv([("video_name", "video_link", "sku_id_list")])
        case "meta" if audience.override:
            return _as_csv([("id", "override", "video")])
        case "meta":
            numbers = range(_meta_width(plan, plan.feeds[platform]))
            return _as_csv([("id", *(f"video[{n}].{column}" for n in numbers for column in ("url", "tag[0]")))])


def _as_csv(rows: Iterable[Sequence[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def _meta_width(plan: Plan, choice: VideoChoice) -> int:
    """As many videos as an item can have, so that every section of the feed has the same columns."""
    kinds = ((name, variant) for name, template in plan.templates.items() for variant in template.variants)
    chosen = sum(is_chosen(choice, *kind, ratio) for kind in kinds for ratio in plan.aspect_ratios)
    return max(1, min(chosen, _META_VIDEOS_PER_ITEM))


def _preference(plan: Plan, choice: VideoChoice) -> Callable[[Link], tuple[str, int, int, int]]:
    """The order of the feed's own lists; without one, names go by the alphabet and ratios as in the plan."""
    templates, ratios = choice.templates or sorted(plan.templates), choice.aspect_ratios or plan.aspect_ratios
    variants = {name: choice.variants or sorted(template.variants) for name, template in plan.templates.items()}

    def rank(link: Link) -> tuple[str, int, int, int]:
        product_id, template, variant, _, ratio, _ = link[1].creative
        return product_id, templates.index(template), variants[template].index(variant), ratios.index(ratio)

    return rank


def _google(links: list[Link], skipped: Counter[str]) -> _Rows:
    for item_id, own in _by_item(links, _GOOGLE_VIDEOS_PER_ITEM, skipped).items():
        yield item_id, ",".join(url.replace(",", "%2C") for url, _ in own)


def _meta(links: list[Link], skipped: Counter[str], width: int) -> _Rows:
    for item_id, own in _by_item(links, width, skipped).items():
        cells = [cell for url, video in own for cell in (url, _tag(video))]
        yield item_id, *cells, *[""] * (2 * width - len(cells))


def _meta_override(links: list[Link], skipped: Counter[str], override: str) -> _Rows:
    """With the one `video` column that Meta's own WooCommerce plugin writes in such a feed."""
    for item_id, own in _by_item(links, _META_VIDEOS_PER_ITEM, skipped).items():
        yield item_id, override, json.dumps([{"url": url, "tag": [_tag(video)]} for url, video in own])


def _tiktok(links: list[Link], skipped: Counter[str]) -> _Rows:
    for url, video in _distinct(links):
        item_ids = [item_id for item_id in video.item_ids if "," not in item_id]
        skipped["it cannot list an id that holds a comma"] += len(video.item_ids) - len(item_ids)
        for part, start in enumerate(range(0, len(item_ids), _TIKTOK_ITEMS_PER_ROW), 1):
            name = video.creative.name if part == 1 else f"{video.creative.name}-{part}"
            yield name, url, ",".join(item_ids[start : start + _TIKTOK_ITEMS_PER_ROW])


def _by_item(links: list[Link], most: int, skipped: Counter[str]) -> dict[str, list[Link]]:
    items = defaultdict(list)
    for link in _distinct(links):
        for item_id in link[1].item_ids:
            items[item_id].append(link)
    skipped[f"it takes {most} videos for each item"] += sum(len(own[most:]) for own in items.values())
    return {item_id: own[:most] for item_id, own in items.items()}


def _distinct(links: list[Link]) -> Iterable[Link]:
    """Variants with the same prompt and captions are the same file, which a product needs only once."""
    first: dict[tuple[str, str], Link] = {}
    for link in links:
        first.setdefault((link[1].creative.product_id, link[0]), link)
    return first.values()


def _tag(video: Video) -> str:
    return f"{video.creative.template}_{video.creative.variant}_{video.creative.aspect_ratio.replace(':', 'x')}"
