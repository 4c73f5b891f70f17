"""Each platform's columns and limits."""

import csv
import io

import pytest

from video_pipeline.delivery.feeds import build_feed, feed_header
from video_pipeline.delivery.listing import Creative, Video
from video_pipeline.delivery.manifest import MANIFEST_HEADER, manifest_rows
from video_pipeline.plan.audiences import Audience
from video_pipeline.plan.model import Destinations, Plan

VARIANTS = [f"v{number:02}" for number in range(25)]
PLAN = Plan(
    catalog="shop",
    source="shop.csv",
    locales=["en"],
    aspect_ratios=["9:16", "1:1"],
    templates={"demo": {"variants": {name: {} for name in VARIANTS}}},
)


def link(variant="v00", ratio="9:16", product="P", **changes):
    slot = Creative(product, "demo", variant, "en", ratio)
    video = Video(slot, "key", "object", "sha", 10**6, 6, 720, 1280, None, 1, "atlas", "kling", (product,), False)
    return f"{variant}/{ratio}", video._replace(**changes)


def feed(platform, links, **choice):
    plan = PLAN.model_copy(update={"destinations": Destinations(feeds={platform: choice})})
    built = build_feed(plan, platform, plan.feeds[platform], Audience("en", "en"), links)
    return list(
        csv.reader(io.StringIO((feed_header(plan, platform, Audience("en", "en")) + built.content).decode()))
    ), built.skipped


def test_google_takes_the_ten_preferred_videos_of_every_item():
    rows, skipped = feed("google", [link(name, item_ids=("A", "B")) for name in VARIANTS], variants=VARIANTS[11::-1])

    urls = ",".join(f"{name}/9:16" for name in VARIANTS[11:1:-1])
    assert rows == [["id", "video_link"], ["A", urls], ["B", urls]]
    assert skipped == {"it takes 10 videos for each item": 4}


def test_google_escapes_a_comma_in_a_url():
    assert feed("google", [("a,b", link()[1])])[0][1] == ["P", "a%2Cb"]


def test_meta_has_a_url_and_a_tag_for_each_video():
    rows, _ = feed("meta", [link(ratio="1:1"), link(), link(product="Q")], variants=["v00"])

    assert rows == [
        ["id", "video[0].url", "video[0].tag[0]", "video[1].url", "video[1].tag[0]"],
        ["P", "v00/9:16", "demo_v00_9x16", "v00/1:1", "demo_v00_1x1"],
        ["Q", "v00/9:16", "demo_v00_9x16", "", ""],
    ]


def test_tiktok_spreads_many_items_over_rows_of_twenty():
    items = [str(number) for number in range(21)]

    rows, skipped = feed("tiktok", [link(item_ids=(*items, "a,b"))])

    assert rows[1:] == [
        ["P_demo_v00_en_9x16", "v00/9:16", ",".join(items[:20])],
        ["P_demo_v00_en_9x16-2", "v00/9:16", "20"],
    ]
    assert skipped == {"it cannot list an id that holds a comma": 1}


def test_what_a_platform_would_refuse_is_skipped_and_counted():
    faults = [{"seconds": 4}, {"size_bytes": 101 * 10**6}, {"size_bytes": 10**5}, {"width": 360}, {"item_ids": ()}]

    rows, skipped = feed("tiktok", [link(name, **fault) for name, fault in zip(VARIANTS, faults, strict=False)])

    assert len(rows) == 1 and list(skipped.values()) == [1] * len(faults)


@pytest.mark.parametrize(
    ("width", "height", "takers"),
    [
        (720, 1280, "google meta tiktok"),
        (1920, 1088, "google meta tiktok"),
        (720, 720, "google meta tiktok"),
        (640, 640, "meta tiktok"),
        (540, 960, "meta tiktok"),
        (360, 640, "meta"),
        (1080, 1350, "meta"),
        (1680, 720, "meta"),
    ],
)
def test_each_platform_takes_its_own_shapes_and_sizes(width, height, takers):
    links = [link(width=width, height=height)]

    assert [name for name in ("google", "meta", "tiktok") if feed(name, links)[0][1:]] == takers.split()


@pytest.mark.parametrize(
    ("ratio", "resolution", "warned"),
    [
        ("9:16", "720p", []),
        ("4:5", "720p", ["google", "tiktok"]),
        ("9:16", "480p", ["google", "tiktok"]),
        ("1:1", "480p", ["google"]),
    ],
)
def test_check_warns_of_shapes_and_sizes_before_anything_is_bought(sqlite_shop, ratio, resolution, warned):
    destinations = {"base_url": "https://videos.example.com", "feeds": ["google", "meta", "tiktok"]}
    sqlite_shop.plan.update(aspect_ratios=[ratio], budget={"clips_per_day": 1}, destinations=destinations)
    model = "bytedance/seedance-2.5/image-to-video"
    sqlite_shop.template.update(provider="fal", model=model, seconds=6, parameters={"resolution": resolution})
    sqlite_shop.template["parameters"]["generate_audio"] = True

    assert [finding.reason.split()[0] for finding in sqlite_shop.check().findings] == warned


def test_the_same_file_is_listed_once():
    assert feed("google", [("same", link(name)[1]) for name in VARIANTS])[0][1] == ["P", "same"]


def test_an_id_is_exact_in_a_feed_and_inert_in_the_manifest():
    links = [link(product="=1+1")]

    assert feed("google", links)[0][1][0] == "=1+1"
    [row] = csv.DictReader(io.StringIO((MANIFEST_HEADER + manifest_rows(links)).decode("utf-8-sig")))
    assert (row["product_id"], row["item_ids"], row["ai_generated"]) == ("'=1+1", "'=1+1", "true")
