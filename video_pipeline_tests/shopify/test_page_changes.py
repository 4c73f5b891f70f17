from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from unittest import mock

import pytest

from video_pipeline.delivery.shop_sweep import sweep_shops
from video_pipeline.delivery.shop_uploads import deliver
from video_pipeline.delivery.withdrawing import FeedsOutOfDate, withdraw
from video_pipeline.errors import PipelineError
from video_pipeline.operations import blocking
from video_pipeline.shopify import client
from video_pipeline_tests.shopify.test_pages import LAMP, MUG, night, shown, status
from video_pipeline_tests.simulator.shopify import ShopifySimulator


def block(pages, *ids):
    with pages.shop.turn() as queue:
        blocking.block(queue, list(ids), "recalled")


def refuse_deletions(pages, code):
    pages.library.fileDelete = lambda ids: {"userErrors": [{"code": code, "message": "Media cannot be modified."}]}


@pytest.mark.parametrize("code", ["MEDIA_CANNOT_BE_MODIFIED", "FILE_LOCKED"])
def test_a_block_says_that_the_shop_kept_the_video(pages, code):
    night(pages)
    refuse_deletions(pages, code)

    with pytest.raises(FeedsOutOfDate, match="still on product pages"):
        block(pages, "mug")


def test_status_says_why_a_removal_was_refused(pages):
    night(pages)
    refuse_deletions(pages, "MEDIA_CANNOT_BE_MODIFIED")
    with suppress(FeedsOutOfDate):
        block(pages, "mug")

    assert MUG in shown(pages) and "cannot be modified" in " ".join(status(pages).remarks())


def test_a_block_takes_off_a_video_that_a_restored_ledger_forgot(pages):
    night(pages)
    backup = pages.shop.back_up()
    prompt, pages.shop.template["prompt"] = pages.shop.template["prompt"], "Another prompt."
    night(pages)
    pages.shop.restore(backup)
    pages.shop.template["prompt"] = prompt
    night(pages)
    block(pages, "mug")
    night(pages, timedelta(days=2))

    assert MUG not in shown(pages)


def test_a_block_outlasts_a_new_handle(pages):
    night(pages)
    block(pages, "lamp")  # It has no SKU.
    pages.products[1].handle = "desk-lamp"

    assert LAMP not in night(pages)


@pytest.mark.parametrize("change", ["aspect_ratio", "template"])
def test_a_page_keeps_its_video_until_the_other_cut_is_ready(pages, change):
    plan = pages.shop.plan
    plan["aspect_ratios"] = ["1:1", "9:16"]
    plan["templates"]["other"] = pages.shop.template | {"prompt": "Another prompt."}
    before = night(pages)
    plan["destinations"]["shopify"] = {change: {"aspect_ratio": "9:16", "template": "other"}[change]}
    plan["destinations"]["shopify"]["videos_per_week"] = 2

    assert night(pages).keys() == before.keys()


def test_a_further_template_leaves_the_pages_alone(pages):
    before = night(pages)
    pages.shop.plan["templates"]["autumn"] = pages.shop.template | {"prompt": "Leaves fall."}
    pages.shop.import_()
    withdraw(pages.shop.pipeline)

    assert shown(pages) == before and pages.shop.pipeline.store.exists("public/shop/page-videos/mug.mp4")


def test_a_product_that_only_the_second_market_sells_gets_its_page_video(pages):
    pages.shop.plan["locales"] = {"en-GB": {}, "de-DE": {}}
    on_pages = night(pages)

    assert "lamp" in pages.shop.listed() and LAMP in on_pages


def test_a_shop_that_is_closed_does_not_stop_the_next_one(pages):
    night(pages)
    with ShopifySimulator(pages.clock) as live:
        live.products = [replace(product, number=product.number + 100) for product in pages.products]
        start = client.Shop.__init__

        def by_name(self, name, session, storage, clock, base_url, tries):
            start(self, name, session, storage, clock, live.url if name == "live-shop" else base_url, tries)

        pages.trouble_for = lambda name: "revoked"
        pages.shop.plan["source"] = "shopify://live-shop"
        with mock.patch.object(client.Shop, "__init__", by_name):
            for _ in range(3):
                pages.clock.time += timedelta(days=10)
                pages.world.publish()
                with suppress(PipelineError):
                    deliver(pages.shop.pipeline, "shop")

        assert sorted(shown(live)) == [MUG + 100, LAMP + 100]
        assert {row.state for row in pages.shop.rows("delivery") if row.shop == "my-shop"} == {"abandoned"}


def test_one_delivery_asks_for_one_token(pages):
    pages.world.publish()
    pages.library.processing_seconds, before = 100, len(pages.tokens)
    deliver(pages.shop.pipeline, "shop")

    assert len(pages.tokens) - before == 1


def test_choosing_ids_for_one_feed_leaves_those_of_another(pages):
    def meta_ids():
        text = pages.shop.pipeline.store.read("public/shop/feeds/meta-en-IE.csv").decode()
        return sorted(line.partition(",")[0] for line in text.splitlines()[1:])

    night(pages)
    before = meta_ids()
    pages.shop.plan["destinations"]["feeds"]["google"] = {"id": "channel_app"}
    night(pages)

    assert meta_ids() == before


def test_another_shop_as_source_delivers_nothing_to_this_one(pages):
    before = night(pages)
    for product in pages.products:
        product.number += 100
    with suppress(PipelineError):
        pages.shop.import_(source="shopify://staging-shop")
    withdraw(pages.shop.pipeline)

    assert {(row.shop_product_id, row.state) for row in pages.shop.rows("delivery")} == {
        (str(number), "shown") for number in before
    }


@pytest.mark.parametrize("nights_before_backup", [0, 1])
def test_a_repair_after_a_restore_leaves_no_forgotten_video_in_the_shop(pages, nights_before_backup):
    pages.library.largest_page = 1
    pages.shop.import_()
    for _ in range(nights_before_backup):
        night(pages)
    backup = pages.shop.back_up()
    prompt, pages.shop.template["prompt"] = pages.shop.template["prompt"], "Another prompt."
    night(pages)
    pages.clock.time += timedelta(hours=1)
    pages.shop.restore(backup)
    pages.shop.template["prompt"] = prompt

    assert sweep_shops(pages.shop.pipeline) == 2
    block(pages, "mug")
    assert list(night(pages)) == [LAMP]
    pages.clock.time += timedelta(hours=1)
    assert (sweep_shops(pages.shop.pipeline), len(pages.library.stored)) == (0, 1)
