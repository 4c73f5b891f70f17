from decimal import Decimal
from unittest import mock

import pytest

from video_pipeline.errors import PlanError
from video_pipeline.imports.importing import Preparation
from video_pipeline.operations import pausing
from video_pipeline.operations.budgeting import change_monthly_cap
from video_pipeline.providers.contract import ErrorClass, ProviderError, Refused
from video_pipeline.queue.lanes import Lanes
from video_pipeline.reports.troubles import troubles
from video_pipeline.spending.forecast import clips_to_send
from video_pipeline_tests.support.memory_provider import LOST_REPLY

FALLBACK = {"provider": "spare", "model": "other", "after_minutes": 30, "parameters": {"own": 1}}


def open_shop(world, products=3):
    shop = world.open_shop(products, fallback=[dict(FALLBACK)], parameters={"first": 1})
    shop.plan["providers"]["spare"] = {"poll_seconds": 1}
    return shop


def work_for(world, minutes):
    for _ in range(minutes // 10):
        world.work()
        world.clock.sleep(600)
    return world.work()


@pytest.mark.parametrize("trouble", [ErrorClass.OUTAGE, ErrorClass.NO_CREDIT])
def test_the_fallback_serves_the_same_jobs_after_its_time_and_nothing_is_bought_again(world, trouble):
    shop, world.account.trouble = open_shop(world), trouble
    shop.import_()
    keys = [job.key for job in shop.jobs()]

    assert work_for(world, 20) == {"ready": 3}
    assert work_for(world, 20) == {"complete": 3}
    world.account.trouble = None
    world.publish()

    assert [job.key for job in shop.jobs()] == keys and not world.account.billed
    assert [(job.request.model, job.request.parameters) for job in world.spare.billed] == [("other", {"own": 1})] * 3
    assert {(row["provider"], row["model"]) for row in shop.manifest()} == {("spare", "other")}
    assert shop.jobs()[0].attempts[-1].provider == "spare" and shop.status().usd_charged == Decimal("1.20")


def test_the_first_provider_takes_over_again_and_the_budget_counts_each_at_its_price(sqlite_world):
    world, shop = sqlite_world, open_shop(sqlite_world, 5)
    world.account.trouble, shop.plan["budget"] = ErrorClass.OUTAGE, {"usd_per_day": 1.1}
    shop.import_()
    work_for(world, 40)
    assert len(world.spare.billed) == 2

    world.account.trouble = None
    work_for(world, 10)

    assert (len(world.account.billed), len(world.spare.billed)) == (1, 2)


@pytest.mark.parametrize("cause", ["bad key", "moderation", "a pause", "a pause of the fallback", "unknown"])
def test_what_never_falls_back(sqlite_world, cause):
    world, shop = sqlite_world, open_shop(sqlite_world, 1)
    shop.import_()
    if cause == "moderation":
        world.account.mishaps.append(Refused(ErrorClass.MODERATED, "the model was not found to be safe", 404))
        world.work()
    if cause == "unknown":
        world.account.mishaps.append(LOST_REPLY)
        world.account.errors["list_jobs"] = ProviderError(ErrorClass.OUTAGE, "down")
        world.work()
    world.account.trouble = ErrorClass.BAD_KEY if cause == "bad key" else ErrorClass.OUTAGE
    work_for(world, 20)
    if "pause" in cause:
        with shop.turn() as queue:
            pausing.pause(queue, None, "spare" if "fallback" in cause else "lister", "stop")

    assert "complete" not in work_for(world, 50) and not world.spare.calls


def test_a_retired_model_falls_back_at_once_but_a_misspelt_one_is_parked(world):
    shop = open_shop(world)
    later, shop.products = shop.products[1:], shop.products[:1]
    world.publish()
    world.account.retired_models |= {"any", "misspelt"}
    shop.products += later

    assert len(world.publish()) == 3 and len(world.spare.billed) == 2

    shop.template["model"] = "misspelt"
    world.publish()

    assert world.parked == {"invalid_request": 3} and len(world.spare.billed) == 2


def test_a_template_without_a_fallback_waits_and_holds_up_no_other(sqlite_world):
    world, shop = sqlite_world, open_shop(sqlite_world, 12)
    shop.plan["templates"] = {
        "a": {**shop.template, "prompt": "A {{ product.name }}", "fallback": []},
        "b": shop.template,
    }
    world.account.trouble = ErrorClass.OUTAGE
    shop.import_()
    world.work()
    world.clock.sleep(1800)
    with shop.pipeline.database.read() as tx:
        assert len(clips_to_send(tx, Lanes(tx), "shop", 100)) >= 12

    assert world.work() == {"ready": 12, "complete": 12}
    assert {job.template for job in shop.jobs() if job.state == "complete"} == {"b"}


def test_a_lost_reply_from_the_fallback_is_looked_up_there(sqlite_world):
    world, shop = sqlite_world, open_shop(sqlite_world, 1)
    world.account.trouble = ErrorClass.OUTAGE
    world.spare.mishaps.append(LOST_REPLY)
    shop.import_()

    assert work_for(world, 40) == {"complete": 1} and len(world.spare.billed) == 1


@pytest.mark.parametrize(
    ("fallback", "template", "message"),
    [
        ({"provider": "local"}, {}, "neither be a fallback"),
        ({}, {"seconds": 8}, "spare cannot serve this template: it makes 5 seconds"),
        ({"model": "unpriced"}, {"usd_per_clip": 1}, "needs a price"),
        ({"after_minute": 3}, {}, "Did you mean `after_minutes`"),
    ],
)
def test_a_fallback_that_cannot_serve_is_refused_at_import(sqlite_world, fallback, template, message):
    shop = open_shop(sqlite_world, 1)
    shop.template["fallback"][0] |= fallback
    shop.template |= template
    shop.plan["budget"] = {"usd_per_day": 10}

    with pytest.raises(PlanError, match=message):
        shop.check()


def served_once(world, products):
    shop = open_shop(world, products)
    later, shop.products = shop.products[1:], shop.products[:1]
    world.publish()
    shop.products += later
    return shop


@pytest.mark.parametrize(
    "detail", ["Model input error: face not found in the image", "Invalid model input: the prompt is too long"]
)
def test_a_refused_picture_or_prompt_is_no_retired_model(sqlite_world, detail):
    world, shop = sqlite_world, served_once(sqlite_world, 2)
    world.account.mishaps.append(Refused(ErrorClass.INVALID_REQUEST, detail, 422))
    world.publish()
    shop.products += [shop.product(number) for number in (3, 4, 5)]
    world.publish()

    assert len(world.spare.billed) == 0


def test_a_prepared_change_of_model_is_made_by_that_model(sqlite_world):
    world, shop = sqlite_world, served_once(sqlite_world, 2)
    world.account.retired_models.add("any")
    world.publish()
    shop.template["model"] = "successor"
    shop.import_(preparation=Preparation())
    del shop.template["model"]
    shop.products[0]["price"] = "9.00"
    world.publish()

    assert [job.request.model for job in world.account.billed] == ["any", "successor", "successor"]


def test_an_unpriced_fallback_under_the_cap_over_all_catalogs_is_a_trouble(sqlite_world):
    world, shop = sqlite_world, served_once(sqlite_world, 2)
    shop.template["fallback"][0]["model"] = "unpriced"
    change_monthly_cap(shop.pipeline, "a test", 100, no_cap=False)
    world.account.retired_models.add("any")
    for _ in range(3):
        world.publish()
        world.clock.sleep(24 * 3600)
    world.publish()

    assert shop.states() == {"complete": 1, "ready": 1}
    assert [each.kind for each in troubles(shop.pipeline)] == ["cannot_buy"]


def test_a_fallback_makes_no_prepared_clip_that_it_was_never_checked_for(sqlite_world):
    world, shop = sqlite_world, served_once(sqlite_world, 1)
    with mock.patch.dict(shop.template, seconds=8, fallback=[]):
        shop.import_(preparation=Preparation())
    shop.products[0]["price"], world.account.trouble = "9.00", ErrorClass.OUTAGE
    shop.import_()
    work_for(world, 40)

    assert [job.request.seconds for job in world.spare.billed] == []
