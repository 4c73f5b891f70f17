"""A data engineer's clicks in Dagster's UI, in a real browser."""

import re
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from video_pipeline_tests.simulator import Fault
from video_pipeline_tests.support.browser import browser_page
from video_pipeline_tests.support.dagster import Deployment
from video_pipeline_tests.support.processes import wait_until

pytestmark = [pytest.mark.e2e, pytest.mark.timeout(900)]
_PATIENCE_MS = 90_000


class Engineer:
    def __init__(self, dagster, page):
        self.dagster, self.page = dagster, page

    def go(self, path):
        self.page.goto(self.dagster.url + path)

    def press(self, name):
        self.page.get_by_role("button", name=name).first.click()

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def fact(self, name):
        return self.page.get_by_role("row").filter(has=self.page.get_by_role("cell", name=name, exact=True)).last

    def open_partition(self, key):
        self.go(f"/assets/shop/video?view=partitions&partition={key}")
        self.sees("Partitions Selected")

    def launch(self, job=None):
        """From the Launchpad, which may be open already. Returns how the run ended, and stays on its page."""
        if job:
            self.go(f"/guess/{job}/playground")
        self.press("Launch Run")
        self.page.wait_for_url("**/runs/*")
        return self.dagster.wait_for_run(re.search(r"/runs/([\w-]+)", self.page.url)[1])

    def backfill(self, which):
        """In the dialog that is open. Returns how the backfill ended."""
        dialog = self.page.get_by_role("dialog")
        dialog.get_by_role("button", name=which, exact=True).click()
        self.press("Launch backfill")
        expect(dialog).to_be_hidden()
        return self.dagster.wait_for_backfill()

    def materialize_all(self):
        self.go("/asset-groups")
        self.press("Materialize all")
        return self.backfill("All")


@contextmanager
def engineer_at(shop):
    expect.set_options(timeout=_PATIENCE_MS)
    with Deployment(shop) as dagster, browser_page() as page:
        page.context.set_default_timeout(_PATIENCE_MS)
        yield Engineer(dagster, page), dagster


def test_from_a_bad_key_through_billed_refusals_to_a_video_that_plays(sqlite_shop, start_simulator):
    runway = start_simulator("runway")
    shop = sqlite_shop.stock(4).buy_from(runway)
    runway.fault_rates[Fault.BAD_KEY] = 1
    with engineer_at(shop) as (me, dagster):
        me.go("/assets/shop/video")
        me.sees("launch the job shop_import first")
        assert me.launch("shop_import") == "SUCCESS"
        dagster.wait_for(red=4)
        green, first_red, *_ = dagster.partitions()
        me.go("/assets/shop/video_jobs?view=checks")
        me.sees(re.compile("The key for runway is missing or refused.*Correct the key"))
        assert "Correct the key" in dagster.last_skip_reason()

        runway.fault_rates.clear()
        runway.refuse_prompts = lambda prompt: "Product 1" not in prompt
        assert me.launch("resume_video_jobs") == "SUCCESS"
        dagster.wait_for(green=1, red=3)
        runway.refuse_prompts = lambda prompt: False
        me.open_partition(first_red)
        me.press("Materialize")
        assert me.backfill("All") == "COMPLETED_FAILED" and len(runway.ledger) == 4
        assert re.search("every partition was selected: 3 paid clips.*retry_video_jobs", dagster.backfill_log())

        me.go("/assets/shop/video")
        me.page.get_by_role("link", name="nothing_parked").first.click()
        expect(me.fact(first_red)).to_contain_text(re.compile("moderated.*launch retry_video_jobs", re.S))
        me.open_partition(first_red)
        me.page.locator(f"[data-tooltip='{green}']").hover()
        expect(me.page.locator("#tooltip-container")).to_have_text(green)
        me.press("View logs")
        me.sees("To send it unchanged, launch retry_video_jobs.")
        me.press("Done")
        me.press("View all historical events")
        me.page.get_by_role("dialog").get_by_role("button", name="arrow_drop_down").first.click()
        expect(me.fact("why")).to_contain_text("moderated")
        me.page.get_by_role("link", name="retry_video_jobs").click()
        me.sees(f"- {first_red}")
        assert me.launch() == "SUCCESS"
        dagster.wait_for(green=2, red=2)

        me.open_partition(green)
        me.press("Materialize")
        assert me.backfill("Failed") == "COMPLETED_SUCCESS" and len(runway.ledger) == 7
        assert "that was billed: 2 paid clips (about $1.44)" in dagster.backfill_log()

        me.page.goto(re.search(r"http\S+token=\S+", dagster.log.read_text())[0])
        me.open_partition(green)
        expect(me.fact("attempts")).to_contain_text(shop.jobs()[0].attempts[-1].remote_id)
        with me.page.context.expect_page() as opened:
            me.fact("video").get_by_role("link").first.click()
        video = opened.value.locator("video").first
        assert opened.value.url.endswith(f"/videos/{green}")
        video.evaluate("video => { video.muted = true; return video.play() }")
        wait_until(lambda: video.evaluate("video => video.currentTime > 0"), 30)


def test_from_a_refused_prompt_through_slips_of_the_hand_to_all_green(sqlite_shop, atlas):
    shop = sqlite_shop.stock(2).buy_from(atlas)
    atlas.refuse_prompts = lambda prompt: "video of Product 2" in prompt
    shop.run()
    with engineer_at(shop) as (me, dagster):
        dagster.wait_for(green=1, red=1)
        shop.plan_file.write_text(shop.plan_file.read_text().replace("catalog:", "catalgo:"))
        assert me.launch("shop_import") == "FAILURE"
        me.sees("line 1, catalgo: unknown key")

        shop.template["prompt"] = "A film of {{ product.name }}."
        shop.save()
        assert me.materialize_all() == "COMPLETED_SUCCESS"
        dagster.wait_for(green=2)

        dagster.stop_sensor("video_sensor")
        dagster.add_partition("oops")
        me.materialize_all()
        assert "No job of shop has the key `oops`" in dagster.backfill_log()
        dagster.wait_for(green=2, missing=1)
        dagster.wipe("video")
        dagster.start_sensor("video_sensor")
        dagster.wait_for(green=2)

        key = shop.jobs()[0].key
        assert me.launch("pause_video_jobs") == "SUCCESS"
        rejection = {"keys": [key], "reason": "dull", "new_take": True}
        dagster.launch("reject_video_jobs", {"ops": {"reject": {"config": rejection}}})
        dagster.wait_for(green=1, red=1)
        me.open_partition(key)
        expect(me.fact("why")).to_contain_text(re.compile("Take 1 was rejected.*dull. Take 2 waits.*paused everything"))
        expect(me.fact("next_step")).to_contain_text("resume_video_jobs")
        expect(me.fact("state")).to_contain_text("ready")
    assert atlas.submits == 4


def test_a_confirmed_import_is_shown_in_force(sqlite_shop, atlas):
    shop = sqlite_shop.stock(30).buy_from(atlas)
    shop.plan["budget"] = {"clips_per_day": 0}
    shop.import_()
    with engineer_at(shop.stock(2)) as (me, dagster):
        assert me.launch("shop_import") == "FAILURE"
        me.sees("launch confirm_video_jobs")
        me.go("/assets/shop/video_jobs")
        me.sees("Failed")

        assert me.launch("confirm_video_jobs") == "SUCCESS"

        dagster.wait_for(missing=2)
        me.go("/assets/shop/video_jobs")
        expect(me.page.get_by_role("row").filter(has_text="import_id").last).to_contain_text(re.compile("3$"))
        expect(me.page.get_by_text("Failed")).to_have_count(0)
        assert "raise `budget`" in dagster.last_skip_reason()
