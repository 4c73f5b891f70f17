from unittest import mock

import pytest

from video_pipeline.delivery.export import export_catalog
from video_pipeline.delivery.withdrawing import withdrawing
from video_pipeline.errors import PipelineError
from video_pipeline.imports import staging
from video_pipeline.imports.importing import Preparation, Trial
from video_pipeline.operations import blocking
from video_pipeline.operations.confirming import confirm
from video_pipeline.operations.pruning import prune
from video_pipeline.operations.retiring import retire_preparation

DAY = 86400
pytestmark = pytest.mark.usefixtures("quick_ads")


def priced_shop(world, products=3):
    return world.open_shop(products, captions={"footer": "{{ product.price }}"})


def import_alone(shop):
    """With no worker."""
    with withdrawing(shop.pipeline):
        shop.import_()
    return shop.listed()


def test_a_preparation_publishes_nothing_outlasts_other_imports_and_switches_in_one_step(world):
    shop = priced_shop(world)
    coming = [shop.products[0] | {"price": "1.00"}, *map(dict, shop.products[1:])]
    today = shop.products = shop.products[:2]
    before = world.publish()
    shop.products = coming
    shop.import_(preparation=Preparation())
    shop.products = today
    shop.import_(trial=Trial(1))
    for price in ("7.00", "2.50"):
        shop.products[1]["price"] = price
        world.clock.sleep(DAY)
        shop.import_()

    assert world.publish() == before and len(world.account.billed) == 3
    shop.products = coming
    assert import_alone(shop) == {"SKU-1": "€1.00", "SKU-2": "€2.50", "SKU-3": "€3.50"}
    assert [row.role for row in shop.rows("catalog_import") if row.role] == ["in_force"]
    assert world.work() == {"complete": 3}


def test_it_is_priced_as_of_its_time(sqlite_world):
    world, shop = sqlite_world, priced_shop(sqlite_world, 1)
    shop.plan["timezone"] = "Europe/Berlin"
    shop.products[0] |= {"sale_price": "1.00", "sale_price_effective_date": "2030-02-05T00:00+01:00/2030-03-30"}
    world.publish()
    shop.import_(preparation=Preparation("2030-02-05"))
    world.work()
    world.clock.sleep(35 * DAY)

    assert import_alone(shop) == {"SKU-1": "€1.00 | was €1.50"}
    for as_of in ("soon", "2029-01-01", "9999-12-31"):
        with pytest.raises(PipelineError, match=as_of):
            shop.import_(preparation=Preparation(as_of))


def test_it_obeys_holds_blocks_and_the_newest_budget_and_can_be_ended(world):
    shop = world.open_shop(4)
    shop.plan["holds"] = {"replaced_clips": 0}
    world.publish()
    with shop.turn() as queue:
        blocking.block(queue, ["SKU-1"], "recalled")
    prompt, shop.template["prompt"] = shop.template["prompt"], "Spring: {{ product.name }}"
    assert shop.import_(preparation=Preparation()).counts.clips_held == 3
    shop.template["prompt"], shop.plan["budget"] = prompt, {"clips_per_day": 6}
    world.publish()
    assert len(world.account.billed) == 4

    assert "preparation" in str(confirm(shop.pipeline, "a test", None))
    world.work()
    assert len(world.account.billed) == 6
    assert retire_preparation(shop.pipeline, "a test", "shop")
    world.clock.sleep(DAY)

    assert world.work() == {"complete": 3, "blocked": 1} and len(world.account.billed) == 6


def test_a_new_preparation_replaces_the_old_and_a_killed_import_leaves_it_whole(sqlite_world):
    world, shop = sqlite_world, priced_shop(sqlite_world, 2)
    world.publish()
    for price in ("5.00", "6.00"):
        shop.products[0]["price"] = price
        shop.import_(preparation=Preparation())
    shop.products[0]["price"] = "7.00"
    with mock.patch.object(staging, "end_imports", side_effect=KeyboardInterrupt), pytest.raises(KeyboardInterrupt):
        shop.import_()
    shop.products[0]["price"] = "1.50"
    shop.import_()

    assert world.work() == {"complete": 3} and "€6.00" in str([job.captions for job in shop.jobs()])
    world.clock.sleep(31 * DAY)
    shop.import_()
    assert world.work() == {"complete": 2}


def test_a_dated_sale_is_prepared_ahead_of_its_start_and_of_its_end(world):
    shop = priced_shop(world, 1)
    shop.products[0] |= {"sale_price": "1.00", "sale_price_effective_date": "2030-02-10T00:00Z/2030-03-10T00:00Z"}
    assert world.publish() == {"SKU-1": "€1.50"} and len(shop.jobs()) == 1
    world.clock.sleep(30 * DAY)
    assert world.publish() == {"SKU-1": "€1.50"} and len(shop.jobs()) == 2

    world.clock.sleep(10 * DAY)
    assert import_alone(shop) == {"SKU-1": "€1.00 | was €1.50"}
    world.clock.sleep(20 * DAY)
    shop.products[0]["price"] = "1.80"
    world.publish()
    world.clock.sleep(8 * DAY)

    assert import_alone(shop) == {"SKU-1": "€1.80"} and len(world.account.billed) == 1
    assert export_catalog(shop.pipeline, "shop").stand_ins == 0 and len(shop.jobs()) == 1


def test_a_sale_buys_no_clip_ahead_where_the_prompt_states_the_price(sqlite_world):
    shop = sqlite_world.open_shop(1, prompt="Only {{ product.price }}", captions={"footer": "{{ product.price }}"})
    shop.products[0] |= {"sale_price": "1.00", "sale_price_effective_date": "2030-01-03/2030-01-05"}
    sqlite_world.publish()

    assert len(sqlite_world.account.billed) == len(shop.jobs()) == 1


def test_a_preparation_does_not_go_on_wanting_what_a_later_import_has_ended(sqlite_world):
    world, shop = sqlite_world, sqlite_world.open_shop(2)
    shop.import_()
    shop.import_(preparation=Preparation())
    shop.template["provider"] = "spare"
    shop.import_()

    assert world.work() == {"complete": 2} and len(shop.jobs()) == 2 and not world.account.billed


def test_a_preparation_keeps_the_videos_that_were_in_force_when_it_was_made(sqlite_world):
    world, shop = sqlite_world, sqlite_world.open_shop(2, captions={"footer": "{{ product.price }}"})
    world.publish()
    today, coming = shop.products, [shop.products[0] | {"price": "1.00"}, dict(shop.products[1])]
    shop.products = coming
    shop.import_(preparation=Preparation("2030-01-20"))
    shop.products = today
    shop.products[1]["price"] = "7.00"
    world.publish()
    world.clock.sleep(19 * DAY)
    prune(shop.pipeline, "a test", 14)
    shop.products = coming

    assert import_alone(shop) == {"SKU-1": "€1.00", "SKU-2": "€2.50"}
