"""The share of the provider's slots that are generating, from the first submit to the last, through Dagster's daemon.

The model takes a median of 90 s, log-normally with a sigma of 0.3; each call takes 0.1 to 0.5 s; `poll_seconds` is
the default. Nothing is scaled. Each clip is 720p, is judged, and makes nine ads. That is more rendering than two cores
can keep up with, so they are busy throughout. Each product has a picture of its own to fit.
"""

import random
from functools import partial

from benchmarks.harness import catalogs
from benchmarks.harness.lab import require
from benchmarks.harness.report import Result, number, print_figures
from video_pipeline.media.images import with_comment
from video_pipeline.plan.model import ProviderOptions
from video_pipeline_tests.simulator import Animation, simulate
from video_pipeline_tests.support.dagster import Deployment
from video_pipeline_tests.support.processes import wait_until

_SLOTS = 40
_MEDIAN_SECONDS, _SIGMA = 90, 0.3
_LATENCY_SECONDS = (0.1, 0.5)
_LEAST_BUSY, _MOST_POLLS = 0.95, 10


def measure(lab):
    clips, scale = lab.size((200, 1), quick=(60, 10))
    found = lab.medians({"video-pipeline": partial(_run, lab, clips, scale)}, rounds=1)
    title = f"{clips} clips, {_SLOTS} slots, judged and rendered"
    print_figures(
        title, found, busy="share busy", polls="polls/clip", peak="most in flight", ads="ads made", wall="wall s"
    )
    [figures] = found.values()
    busy, polls = figures["busy"], figures["polls"]
    yield Result(
        f"Slots kept busy, {title}",
        f"{busy:.1%}, at {number(polls)} polls a clip",
        "100%, the limit",
        busy,
        f"≥ {_LEAST_BUSY:.0%}, at ≤ {_MOST_POLLS} polls",
        met=busy >= _LEAST_BUSY and polls <= _MOST_POLLS,
    )


def _run(lab, clips, scale):
    generation, latency = random.Random(0), random.Random(1)
    with simulate("atlas") as atlas, lab.shop() as shop:
        atlas.generation_seconds = lambda: _MEDIAN_SECONDS * generation.lognormvariate(0, _SIGMA) / scale
        atlas.latency = lambda: latency.uniform(*_LATENCY_SECONDS) / scale
        atlas.short_side, atlas.animate = 720, lambda prompt: Animation.FAITHFUL
        catalogs.fill(shop, clips).plan["aspect_ratios"] = ["9:16", "1:1", "4:5"]
        del shop.template["variants"]["hook-b"]
        shop.template.update(likeness=True, ai_label=True, clip_ratio="9:16")
        for product in shop.products:
            picture, product["image_url"] = (shop.folder / product["image_url"]).read_bytes(), f"{product['sku']}.jpg"
            (shop.folder / product["image_url"]).write_bytes(with_comment(picture, product["sku"]))
        shop.buy_from(atlas, max_in_flight=_SLOTS, poll_seconds=ProviderOptions().poll_seconds / scale)
        with Deployment(shop):
            shop.import_()
            wait_until(lambda: len(atlas.ledger) >= clips, 1800, every=1)
            wait_until(lambda: shop.states().get("complete"), 300, every=1)
        ads = shop.states()["complete"]
        require("clips judged", any(clip.likeness_score for clip in shop.rows("clip")), True)
    require("bills", len(atlas.ledger), clips)
    require("clips beyond max_in_flight", max(atlas.peak_in_flight - _SLOTS, 0), 0)
    first, last = atlas.ledger[0].accepted_at, atlas.ledger[-1].accepted_at
    generating = sum(min(bill.finished_at, last) - bill.accepted_at for bill in atlas.ledger)
    return {
        "busy": generating / (_SLOTS * (last - first)),
        "polls": atlas.polls / clips,
        "peak": atlas.peak_in_flight,
        "ads": ads,
        "wall": last - first,
    }
