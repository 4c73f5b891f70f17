"""What the pages show of a Shopify shop and of a monthly budget, in a real browser."""

from playwright.sync_api import expect

from video_pipeline_tests.shopify.conftest import pages, shopify  # noqa: F401
from video_pipeline_tests.shopify.test_pages import LAMP, night, shown
from video_pipeline_tests.web.test_other_pages import answer, press


def test_a_delivery_is_shown_and_a_block_on_the_page_takes_it_off(pages, visit):  # noqa: F811
    pages.shop.plan["budget"] = {"usd_per_month": 10}
    night(pages)
    [cut] = (job for job in pages.shop.jobs() if job.cut == "page" and job.product_id == "mug")

    page = visit(pages.shop, "/")
    expect(page.get_by_label("Share of this month's budget that is used")).to_be_visible()
    page.goto(page.url.partition("?")[0] + f"videos/{cut.key}")
    expect(page.locator("#deliveries")).to_contain_text("On the product page")
    press(page, "Block product")
    answer(page, "recalled")

    expect(page.locator("#deliveries")).to_contain_text("Taken off")
    assert list(shown(pages)) == [LAMP]
