import csv
import io
from contextlib import suppress
from unittest import mock

import pytest
from PIL import Image

from video_pipeline.ads.description import words_of
from video_pipeline.delivery.export import export_catalog
from video_pipeline.errors import PipelineError, PlanError
from video_pipeline.hashing import sha256
from video_pipeline.media import children
from video_pipeline.operations import blocking
from video_pipeline.operations.repairing import repair, verify_objects

FOLDER = "public/shop/page-videos"


@pytest.fixture
def shop(sqlite_world):
    shop = sqlite_world.open_shop(2)
    shop.plan["destinations"]["pages"] = {}
    return shop


def listed(shop):
    text = shop.pipeline.store.read("public/shop/pages.csv").decode("utf-8-sig")
    return {row["product_id"]: row for row in csv.DictReader(io.StringIO(text))}


def test_the_cut_states_no_price_and_outlasts_a_new_one(sqlite_world, shop):
    shop.products.pop()
    shop.template["captions"] = {"headline": "{{ product.name }}", "footer": "Only {{ product.price }}"}
    sqlite_world.publish()
    before = listed(shop)
    [cut] = (job for job in shop.jobs() if job.cut == "page")

    assert words_of(cut.captions) == ["Product 1"] and len(sqlite_world.account.billed) == 1
    assert before["SKU-1"]["url"] == "https://videos.example.com/shop/page-videos/SKU-1.mp4"
    assert shop.pipeline.store.checksum(f"{FOLDER}/SKU-1.mp4") == cut.sha256
    assert Image.open(shop.pipeline.store.uri(f"{FOLDER}/SKU-1.jpg")).size == (720, 720)
    assert [row["shown_price"] for row in shop.manifest()] == ["€1.50"]

    shop.products[0]["price"] = "9.00"
    shop.import_()
    export_catalog(shop.pipeline, "shop")

    assert listed(shop) == before and shop.manifest() == []


def test_the_address_follows_the_video_and_goes_with_a_block(sqlite_world, shop):
    sqlite_world.publish()
    before, store = listed(shop), shop.pipeline.store
    shop.template["prompt"] = "Another video of {{ product.name }}."
    sqlite_world.publish()

    assert listed(shop)["SKU-1"]["url"] == before["SKU-1"]["url"]
    assert store.checksum(f"{FOLDER}/SKU-1.mp4") == listed(shop)["SKU-1"]["sha256"] != before["SKU-1"]["sha256"]

    with shop.turn() as queue:
        blocking.block(queue, ["SKU-1"], "recalled")

    assert sorted(store.keys(FOLDER)) == [f"{FOLDER}/SKU-2.jpg", f"{FOLDER}/SKU-2.mp4"]


def test_an_export_that_stops_halfway_leaves_no_wrong_video_for_the_next(sqlite_world, shop):
    shop.products.pop()
    sqlite_world.publish()
    before, store, prompt = listed(shop), shop.pipeline.store, shop.template["prompt"]
    shop.template["prompt"], replace = "Another video.", store.replace

    def stop_at_the_poster(key, content):
        assert not key.endswith(".jpg")
        replace(key, content)

    with mock.patch.object(store, "replace", stop_at_the_poster), pytest.raises(AssertionError):
        sqlite_world.publish()
    shop.template["prompt"] = prompt
    sqlite_world.publish()

    assert store.checksum(f"{FOLDER}/SKU-1.mp4") == before["SKU-1"]["sha256"]


def test_a_damaged_page_video_is_found_and_mended(sqlite_world, shop):
    sqlite_world.publish()
    shop.pipeline.store.replace(f"{FOLDER}/SKU-1.mp4", b"damaged")
    _, faults = verify_objects(shop.pipeline)
    repair(shop.pipeline, "a test", faults)

    assert len(faults) == 1 and not verify_objects(shop.pipeline)[1] and len(listed(shop)) == 2


def test_an_id_that_is_unsafe_in_a_path_is_hashed(sqlite_world, shop):
    shop.products[0]["sku"] = "../a b"
    sqlite_world.publish()

    assert listed(shop)["../a b"]["url"].endswith(f"/page-videos/{sha256('../a b')}.mp4")


@pytest.mark.parametrize(
    ("destinations", "prompt", "message"),
    [
        ({"pages": {}}, "Only {{ product.price }}", "must state no price"),
        ({"pages": {"aspect_ratio": "4:5"}}, "A video.", "the plan has no `4:5`"),
        ({"shopify": {}}, "A video.", "source: shopify://SHOP"),
        ({"shopify": {}, "pages": {}}, "A video.", "keep one of the two"),
    ],
)
def test_a_choice_that_cannot_be_met_is_refused(shop, destinations, prompt, message):
    shop.plan["destinations"], shop.template["prompt"] = destinations, prompt

    with pytest.raises(PlanError, match=message):
        shop.check()


def test_a_poster_that_fails_keeps_no_blocked_video_public(sqlite_world, shop):
    sqlite_world.publish()
    shop.products.append(shop.product(3))
    shop.import_()
    sqlite_world.work()
    with (
        mock.patch.object(children, "run_in_child", side_effect=children.ChildFailed("the decoder was killed")),
        suppress(PipelineError),
        shop.turn() as queue,
    ):
        blocking.block(queue, ["SKU-1"], "recalled")

    assert not shop.pipeline.store.exists("public/shop/page-videos/SKU-1.mp4")


def test_the_cut_states_no_unit_price(shop):
    for product in shop.products:
        product |= {"unit_price": "1.25", "unit_price_unit": "kg"}
    shop.template["captions"] = {"headline": "{{ product.name }}", "footer": "€{{ product.unit_price }} / kg"}
    shop.import_()

    assert [words_of(job.captions) for job in shop.jobs() if job.cut == "page"] == [["Product 1"], ["Product 2"]]


def test_the_cut_buys_no_clip_while_its_ad_awaits_review(sqlite_world, shop):
    shop.template |= {"captions": {"footer": "{{ product.price }}"}, "max_chars": {"footer": 3}}
    shop.import_()
    sqlite_world.work()

    assert not sqlite_world.account.billed
