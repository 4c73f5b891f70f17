from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from video_pipeline.errors import PipelineError, PlanError
from video_pipeline.imports.importing import Preparation
from video_pipeline.operations.budgeting import change_monthly_cap, set_monthly_cap
from video_pipeline.reports.status import backlogs


def bought(world):
    return [job.prompt.removeprefix("A video of Product ")[:-1] for job in world.account.billed]


def forecast(shop):
    with shop.pipeline.database.read() as tx:
        return backlogs(tx)["shop"]


@pytest.mark.parametrize("over_all_catalogs", [False, True])
def test_three_workers_buy_exactly_what_two_months_allow(world, over_all_catalogs):
    world.clock.time = datetime(2030, 1, 31, 23, 59, 50, tzinfo=UTC)
    shop, other = world.open_shop(12), world.open_shop(12, "other", prompt="Also {{ product.name }}.")
    if over_all_catalogs:
        other.import_()
        with shop.turn() as queue:
            set_monthly_cap(queue, Decimal("1.10"))
    else:
        shop.plan["budget"] = {"usd_per_month": 1.10}
    shop.import_()
    workers = [world.worker() for _ in range(3)]

    for _ in range(20):
        for worker in workers:
            worker.take_turn()
        for worker in workers:
            worker.pools.run_all()
        world.clock.sleep(1)

    assert [job.created_at.month for job in world.account.billed] == [1] * 4 + [2] * 4
    assert "month's budget" in shop.status().catalogs[-1].budget_wait


def test_a_cap_over_all_catalogs_buys_no_clip_of_unknown_price(sqlite_world):
    shop = sqlite_world.open_shop(1, model="unpriced")
    shop.template["provider"] = "spare"
    shop.import_()
    with shop.turn() as queue:
        set_monthly_cap(queue, Decimal(100))

    assert sqlite_world.work() == {"ready": 1} and "usd_per_clip" in shop.status().catalogs[0].budget_wait
    assert forecast(shop).done_on is None
    shop.plan["budget"] = {"usd_per_month": 100}
    with pytest.raises(PlanError, match="needs a price"):
        shop.check()
    with pytest.raises(PipelineError, match="between 0 and"), shop.turn() as queue:
        set_monthly_cap(queue, Decimal("nan"))


def test_the_forecast_is_the_day_on_which_the_last_clip_is_bought(sqlite_world):
    world, shop = sqlite_world, sqlite_world.open_shop(9)
    world.clock.time = datetime(2030, 1, 29, 1, tzinfo=UTC)
    shop.plan["budget"] = {"clips_per_day": 2, "usd_per_month": 1.25}
    foreseen = shop.check().backlog
    shop.import_()

    while "ready" in world.work():
        assert forecast(shop).done_on == foreseen.done_on
        world.clock.sleep(86400)

    assert (foreseen.done_on, foreseen.usd) == (date(2030, 2, 2), Decimal("2.25"))
    assert world.account.billed[-1].created_at.date() == foreseen.done_on


@pytest.mark.parametrize("priority", ["Units Sold", "{{ product.units_sold * product.price }}"])
def test_the_best_products_go_first_and_follow_each_nights_numbers(world, priority):
    shop = world.open_shop(5)
    shop.plan |= {"priority": priority, "budget": {"clips_per_day": 2}}
    for product, sold in zip(shop.products, ["1", "500", "", "90", "2"], strict=True):
        product["Units Sold"] = sold
    [finding] = shop.import_().findings
    world.work()
    shop.products[0]["Units Sold"] = "70"
    world.clock.sleep(86400)
    report = shop.import_()
    world.work()

    assert bought(world) == ["2", "4", "1", "5"]
    assert (finding.product_id, finding.field, report.counts.products_changed) == ("SKU-3", "priority", 0)


@pytest.mark.parametrize("priority", ["margin", "product.price +", "product.price + locale"])
def test_a_priority_that_cannot_work_is_refused_with_its_line(sqlite_world, priority):
    shop = sqlite_world.open_shop(1)
    shop.plan["priority"] = priority

    with pytest.raises(PlanError, match=r"line \d+.*priority"):
        shop.check()


def test_without_priorities_products_that_have_no_video_go_first(sqlite_world):
    world, shop = sqlite_world, sqlite_world.open_shop(4, variants={"a": {}, "b": {}})
    later, shop.products = shop.products[2:], shop.products[:2]
    shop.template |= {"prompt": "{{ product.name }} {{ variant.x }}", "variants": {"a": {"x": "a"}, "b": {"x": "b"}}}
    shop.plan["budget"] = {"clips_per_day": 2}
    world.publish()
    shop.products += later
    world.clock.sleep(86400)

    assert list(world.publish()) == ["SKU-1", "SKU-2", "SKU-3", "SKU-4"]


def test_a_small_catalog_beside_a_large_one_is_done_some_day(sqlite_world):
    shop, large = sqlite_world.open_shop(1, prompt="Own"), sqlite_world.open_shop(12, "large")
    large.import_()
    change_monthly_cap(shop.pipeline, "a test", 2, no_cap=False)

    assert shop.check().backlog.done_on


def test_a_preparation_for_another_provider_obeys_the_newest_budget(world):
    shop = world.open_shop(4)
    world.publish()
    world.clock.sleep(24 * 3600)
    shop.template["provider"] = "spare"
    shop.import_(preparation=Preparation())
    shop.template["provider"], shop.plan["budget"] = "lister", {"usd_per_month": 1.5}
    world.publish()

    assert shop.status().usd_charged <= 1.5
