"""A data engineer's clicks in Dagster's UI, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from video_pipeline_tests.support.browser import browser_page
from video_pipeline_tests.support.dagster import Deployment

pytestmark = pytest.mark.e2e


def test_read_a_partition_materialize_a_missing_one_and_backfill_the_failed(sqlite_shop, atlas):
    shop = sqlite_shop.stock(5).buy_from(atlas)
    atlas.refuse_prompts = lambda prompt: "2" in prompt or "4" in prompt
    shop.cli("run", shop.plan_file, expect=3)
    atlas.refuse_prompts = lambda prompt: False
    expect.set_options(timeout=60_000)

    with Deployment(shop) as dagster, browser_page() as page:
        page.set_default_timeout(60_000)
        dagster.stop_sensor("video_sensor")
        shop.products.append(shop.product(6))
        shop.save()
        dagster.wait_for_run(dagster.launch("shop_import"))
        dagster.wait_for(green=3, red=2, missing=1)
        green, red, *_, missing = shop.jobs()

        def open_partition(job):
            page.goto(f"{dagster.url}/assets/shop/video?view=partitions&partition={job.key}")
            expect(page.get_by_text("Partitions Selected")).to_be_visible()

        def fact(name):
            return page.get_by_role("row").filter(has=page.get_by_role("cell", name=name, exact=True)).last

        def launch():
            page.get_by_role("button", name=re.compile("^Launch")).click()
            expect(page.get_by_role("dialog")).to_be_hidden()

        open_partition(green)
        expect(fact("import_id")).to_contain_text("1")
        expect(fact("row")).to_contain_text("row2")
        expect(fact("attempts")).to_contain_text(green.attempts[0].remote_id)

        open_partition(red)
        page.get_by_role("button", name="View all historical events").click()
        page.get_by_role("dialog").get_by_role("button", name="arrow_drop_down").first.click()
        expect(fact("why")).to_contain_text("moderated")
        expect(fact("next_step")).to_contain_text(f"video-pipeline retry {red.key}")

        open_partition(missing)
        page.get_by_role("button", name="Materialize").first.click()
        launch()
        dagster.wait_for(green=4, red=2)

        open_partition(green)
        page.get_by_role("button", name="Materialize").first.click()
        page.get_by_role("dialog").get_by_role("button", name="Failed", exact=True).click()
        launch()
        dagster.wait_for(green=6)

    assert atlas.submits == 8 and sum(bill.usd > 0 for bill in atlas.ledger) == 6
