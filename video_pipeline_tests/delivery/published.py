"""Reading an export as a platform or a person would."""

import csv
import io

from video_pipeline.delivery.export import export_catalog
from video_pipeline.operations import reviewing
from video_pipeline.operations.job_filter import JobFilter

BASE_URL = "https://videos.example.com"


def publishing(shop, simulator, **template):
    """The simulator's clips are long enough for Google, and are made large enough."""
    simulator.short_side = 720
    shop.buy_from(simulator).plan["destinations"] = {"base_url": BASE_URL, "feeds": ["google", "meta"]}
    shop.template.update(template)
    return shop


def export(shop):
    return export_catalog(shop.pipeline, shop.plan["catalog"])


def rows_of(shop, key):
    return list(csv.DictReader(io.StringIO(shop.pipeline.store.read(key).decode("utf-8-sig"))))


def listed(shop, locale="en-IE"):
    """Exports, and returns the bytes behind each id of Google's feed. Only replaced videos may be left in public."""
    export(shop)
    store = shop.pipeline.store
    feed = rows_of(shop, f"public/shop/feeds/google-{locale}.csv")
    named = {row["url"].replace(BASE_URL, "public") for row in rows_of(shop, "public/shop/manifest.csv")}
    complete = {f"public/shop/videos/{job.sha256}.mp4" for job in shop.rows("video_job") if job.state == "complete"}
    assert named <= set(store.keys("public/shop/videos")) <= (complete if named else set())
    return {row["id"]: store.read(row["video_link"].replace(BASE_URL, "public")) for row in feed}


def wanted_videos(shop):
    return {job.product_id: shop.pipeline.store.read(job.object_key) for job in shop.jobs() if job.object_key}


def approve(shop, **which):
    with shop.turn() as queue:
        reviewing.approve(queue, JobFilter(**which))


def reject(shop, *, new_take=False, **which):
    with shop.turn() as queue:
        reviewing.reject(queue, JobFilter(**which), "off brand", new_take=new_take)


def public_files(shop):
    store = shop.pipeline.store
    return {key: store.read(key) for key in store.keys("public")}
