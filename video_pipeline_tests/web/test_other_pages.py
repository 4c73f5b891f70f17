"""The videos and the overview in a real browser."""

import re
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect

from video_pipeline_tests.simulator import Fault
from video_pipeline_tests.support.processes import wait_until
from video_pipeline_tests.web.serving import VIDEO, fill_backlog


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def answer(page, text):
    page.get_by_role("dialog").get_by_role("textbox").fill(text)
    page.keyboard.press("Enter")


def test_a_video_is_found_read_downloaded_rejected_and_blocked_on_a_phone(sqlite_world, visit):
    shop = sqlite_world.open_shop(2, usd_per_clip="0.5", captions={"footer": "{{ product.price }}"})
    sqlite_world.publish()
    job = shop.jobs()[1]
    page = visit(shop, "/videos", width=360, height=640)

    page.get_by_label("Search").fill("product 2")
    expect(page.locator(".product h2")).to_have_text(["Product 2"])
    wait_until(lambda: page.locator(".poster img").evaluate("img => img.naturalWidth"), 30)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.locator(".tile").press("Enter")

    expect(page).to_have_url(urljoin(page.url, f"/videos/{job.key}"))
    expect(page.locator(".price")).to_contain_text("€2.50")
    expect(page.locator("#listed")).to_contain_text("meta-en-IE.csv")
    expect(page.locator("#cost")).to_contain_text(f"${job.usd:.2f}")
    expect(page.locator("#lineage")).to_contain_text("Row 3 of shop.csv, in import 1")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert not re.search("[0-9a-f]{16}", page.locator("main").inner_text())
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.path().read_bytes() == shop.pipeline.store.read(job.object_key)

    press(page, "Reject")
    answer(page, "off brand")
    expect(page.locator("#listed")).to_contain_text("Nowhere: it was rejected")
    assert list(shop.listed()) == ["SKU-1"]
    press(page.get_by_role("status"), "Undo")
    expect(page.locator(".labels")).to_contain_text("Being rendered")

    page.goto(urljoin(page.url, shop.jobs()[0].key))
    press(page, "Block product")
    answer(page, "recalled")
    expect(page.locator(".note")).to_contain_text("Blocked by Ada")
    assert "SKU-1" not in shop.listed()
    press(page, "Unblock product")
    expect(page.locator("#listed")).to_contain_text("meta-en-IE.csv")


def test_a_link_without_the_token_asks_for_it_and_the_video_plays_and_seeks_from_s3(sqlite_shop, postgres, s3, visit):
    shop = sqlite_shop.stock(1)
    shop.env.update(VIDEO_PIPELINE_DATABASE_URL=postgres.new_database(), VIDEO_PIPELINE_STORAGE=s3.new_storage())
    [job] = fill_backlog(shop).jobs()

    page = visit(shop, f"/videos/{job.key}", token="wrong")

    expect(page.get_by_text("not the current one")).to_be_visible()
    assert "Product" not in page.content()
    page.get_by_label("Link or token").fill(urljoin(page.url, "/?token=secret"))
    page.keyboard.press("Enter")
    expect(page).to_have_url(urljoin(page.url, f"/videos/{job.key}"))

    page.get_by_role("link", name="Open in Review").click()
    press(page, "Approve")
    expect(page.get_by_role("status")).to_contain_text("Approved")
    page.locator("article h2 a").click()
    video = page.get_by_label("The ad")
    video.evaluate("video => { video.pause(); video.currentTime = 4 }")
    wait_until(lambda: video.evaluate("video => !video.seeking && video.readyState > 1 && video.currentTime === 4"), 20)
    video.evaluate("video => video.play()")
    wait_until(lambda: video.evaluate("video => video.currentTime > 4.2 && video.videoWidth"), 20)
    part = page.request.get(video.evaluate("video => video.src"), headers={"Range": "bytes=9-99"})
    assert (part.status, part.body()) == (206, VIDEO[9:100])
    page.get_by_role("link", name="Overview").click()
    expect(page.locator(".headline")).to_have_text("1 of 1 video finished")
    page.get_by_role("link", name="Finished").click()
    wait_until(lambda: page.locator(".poster img").evaluate("img => img.naturalWidth"), 30)


def test_the_overview_shows_spend_and_each_cure_asks_before_it_buys(sqlite_world, visit):
    shop = sqlite_world.open_shop(3, usd_per_clip="0.5")
    shop.plan.update(budget={"clips_per_day": 2}, holds={"replaced_clips": 0})
    shop.products.append(shop.product(4) | {"price": "12,9O"})
    sqlite_world.publish()
    page = visit(shop, "/", width=360, height=640)
    needs = page.locator("#needs")

    expect(page.locator(".headline")).to_have_text("2 of 3 videos finished")
    expect(page.locator("#spend")).to_contain_text(f"${shop.status().usd_charged:.2f} · 2 of 2 clips")
    expect(needs).to_contain_text("“shop” waits for budget")
    expect(needs).to_contain_text("1 product in the catalog “shop” got no video")
    expect(needs).to_contain_text("Row 5, price: this is not an amount")
    assert "12,9O" in page.request.get(needs.get_by_role("link").evaluate("link => link.href")).text()

    press(page, "Pause buying")
    answer(page, "a new campaign")
    press(needs, "Resume")
    expect(page.get_by_role("dialog")).to_contain_text("This buys 1 paid clip (about $0.50)")
    press(page, "Cancel")
    assert len(shop.status().pauses) == 1
    press(needs, "Resume")
    press(page, "Buy")
    expect(needs).not_to_contain_text("paused")

    shop.template["prompt"] += " Slowly."
    shop.import_()
    page.reload()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    press(needs, "Confirm")
    expect(page.get_by_role("dialog")).to_contain_text("This buys 2 paid clips (about $1.00)")
    assert shop.states() == {"needs_attention": 2, "ready": 1}
    press(page, "Buy")
    expect(page.get_by_role("status")).to_contain_text("Released")
    assert shop.states() == {"ready": 3}

    shop.products = [shop.products[0] | {"sku": "NEW"}]
    shop.import_()
    page.reload()
    expect(needs).to_contain_text("Import the whole file, or press Confirm if they are really gone.")


@pytest.mark.parametrize(
    ("fault", "evidence", "cure"),
    [(Fault.ERROR_AFTER_BILLING, "HTTP 500", "Order it again anyway"), (None, "moderation refused", "Try again")],
)
def test_a_parked_clip_shows_its_evidence_and_is_bought_again_only_at_an_agreed_price(
    sqlite_shop, start_simulator, visit, fault, evidence, cure
):
    runway = start_simulator("runway")
    runway.refuse_prompts = lambda prompt: not fault
    runway.inject(fault, times=int(bool(fault)))
    sqlite_shop.stock(1).buy_from(runway).run()
    page = visit(sqlite_shop, "/review?view=parked")

    expect(page.locator("article")).to_contain_text(evidence)
    press(page, cure)
    expect(page.get_by_role("dialog")).to_contain_text("This buys 1 paid clip (about $")
    assert sqlite_shop.states() == {"needs_attention": 1}
    press(page, "Buy")

    expect(page.get_by_text("Nothing is waiting here")).to_be_visible()
    assert sqlite_shop.states() == {"ready": 1}
