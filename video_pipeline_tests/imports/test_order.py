"""Imports have an order, and each is of a whole file."""

import pytest

from video_pipeline.imports.compiling import compile_plan
from video_pipeline.imports.draft import read_draft
from video_pipeline.imports.importing import import_catalog, import_draft
from video_pipeline.operations.confirming import confirm
from video_pipeline.operations.retiring import retire
from video_pipeline.plan.loading import load_plan


def read_at_price(world, price):
    world.clock.sleep(1)
    world.shop.products[0]["price"] = price
    draft = read_draft(world.shop.pipeline, compile_plan(load_plan(world.shop.save())), None, keep=True)
    world.clock.sleep(1)
    return draft


def first_price(shop):
    return next(job.captions["scenes"][0]["footer"] for job in shop.jobs() if job.product_id == "SKU-1")


@pytest.mark.parametrize("later_price", ["99.00", "1.50"], ids=["a new price", "the price in force"])
def test_of_two_overlapping_imports_the_later_reading_wins(world, later_price):
    shop = world.open_shop(captions={"footer": "{{ product.price }}"})
    shop.import_()
    slow, quick = read_at_price(world, "10.00"), read_at_price(world, later_price)

    winner = import_draft(shop.pipeline, quick, "a test")
    overtaken = import_draft(shop.pipeline, slow, "a test")

    assert (overtaken.status, overtaken.import_id) == ("overtaken", winner.import_id)
    assert first_price(shop) == f"€{later_price}"


def test_a_slow_import_does_not_bring_back_a_retired_catalog(sqlite_world):
    shop = sqlite_world.open_shop()
    shop.import_()
    slow = read_at_price(sqlite_world, "10.00")
    retire(shop.pipeline, "a test", "shop")

    assert import_draft(shop.pipeline, slow, "a test").status == "overtaken" and not shop.jobs()


def test_a_held_import_can_be_confirmed_only_while_it_is_the_latest_reading(sqlite_world):
    shop = sqlite_world.open_shop(10)
    shop.import_()
    whole, shop.products = shop.products, shop.products[:2]
    assert shop.import_().status == "held"
    shop.products = whole
    shop.import_()

    assert str(confirm(shop.pipeline, "a test", "shop")) == "Nothing is held." and len(shop.jobs()) == 10


def test_a_last_price_that_may_be_cut_short_is_left_out_however_often_it_is_imported(sqlite_shop):
    shop = sqlite_shop
    shop.template["captions"] = {"footer": "{{ product.price }}"}
    plan, file = load_plan(shop.save()), shop.folder / "shop.csv"
    rows = "sku,name,image_url,price\nCAP,Cap,picture.png,15.00\nCOAT,Coat,picture.png,"

    def prices_after(last_cell):
        file.write_text(rows + last_cell)
        import_catalog(shop.pipeline, plan, "a test")
        return [job.captions["scenes"][0]["footer"] for job in shop.jobs()]

    assert prices_after("249.00") == ["€15.00", "€249.00"]
    assert prices_after("24") == prices_after("24") == ["€15.00"]
    assert prices_after("24\n") == ["€15.00", "€24.00"]
