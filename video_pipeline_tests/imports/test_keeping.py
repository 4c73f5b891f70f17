import pytest

from video_pipeline.errors import PipelineError
from video_pipeline.operations import blocking, reviewing
from video_pipeline.operations.confirming import confirm
from video_pipeline.operations.job_filter import JobFilter
from video_pipeline.operations.renewing import renew, renew_for_new_takes

BETTER = "A better video of {{ product.name }}."


def prompts(shop):
    return {job.product_id: job.request["prompt"].split()[1] for job in shop.jobs()}


def keys(shop):
    return {job.key for job in shop.jobs()}


def kept_shop(world):
    """Three products keep their clips after a held change, and a fourth is new."""
    shop = world.open_shop(4)
    shop.plan["holds"], new = {"replaced_clips": 0}, shop.products.pop()
    world.publish()
    shop.first_keys, shop.template["prompt"] = keys(shop), BETTER
    shop.products.append(new)
    assert shop.import_().counts.clips_held == 3
    assert not confirm(shop.pipeline, "a test", None, keep_existing=True).still_held
    assert world.work() == {"complete": 4}
    return shop


def test_products_keep_their_clips_and_keys_on_all_later_nights(world):
    shop = kept_shop(world)
    assert shop.first_keys < keys(shop)

    shop.products[0] |= {"price": "9.00", "name": "Renamed"}
    away = shop.products.pop(1)
    world.publish()
    shop.products.append(away)
    shop.plan["locales"].append("de-DE")
    report = shop.import_()

    assert not report.counts.clips_held and not report.counts.clips_to_buy and len(world.account.billed) == 4
    assert prompts(shop) == {"SKU-1": "video", "SKU-2": "video", "SKU-3": "video", "SKU-4": "better"}


def test_a_kept_product_gets_new_prices(sqlite_world):
    shop = kept_shop(sqlite_world)
    shop.template["captions"] = {"footer": "{{ product.price }}"}
    shop.products[0]["price"] = "9.00"

    assert not shop.import_().counts.clips_to_buy
    assert "€9.00" in str(next(job for job in shop.jobs() if job.product_id == "SKU-1").captions)


def test_a_new_picture_a_new_take_and_renew_each_end_it(world):
    shop = kept_shop(world)
    with shop.turn() as queue:
        reviewing.reject(queue, JobFilter(skus=["SKU-1"]), "dull", new_take=True)
    assert world.work() == {"complete": 3, "needs_attention": 1}
    renew_for_new_takes(shop.pipeline, "a test")
    assert renew(shop.pipeline, "a test", ["SKU-2"]).products == 1
    assert world.work() == {"complete": 4} and prompts(shop)["SKU-3"] == "video"
    shop.draw("2.png", "orange")
    shop.plan["holds"] = {}
    world.publish()

    assert set(prompts(shop).values()) == {"better"} and len(world.account.billed) == 7
    assert str(renew(shop.pipeline, "a test", None)) == "No product keeps an earlier clip."
    with pytest.raises(PipelineError, match="`SKU-4` is not the id of a product that keeps"):
        renew(shop.pipeline, "a test", ["SKU-4"])


def test_a_small_change_of_provider_is_kept_at_import_except_where_the_clip_was_rejected(sqlite_world):
    world, shop = sqlite_world, sqlite_world.open_shop(2)
    world.publish()
    with shop.turn() as queue:
        reviewing.reject(queue, JobFilter(skus=["SKU-1"]), "dull")
    shop.template["provider"] = "spare"
    shop.import_(keep_existing=True)

    assert len(world.publish()) == 2
    assert [job.prompt for job in world.spare.billed] == ["A video of Product 1."]


def test_a_blocked_product_keeps_its_clip_too(sqlite_world):
    world, shop = sqlite_world, sqlite_world.open_shop(2)
    shop.plan["holds"] = {"replaced_clips": 0}
    world.publish()
    with shop.turn() as queue:
        blocking.block(queue, ["SKU-1"], "recalled")
    shop.template["prompt"] = BETTER
    shop.import_()
    confirm(shop.pipeline, "a test", None, keep_existing=True)

    assert set(prompts(shop).values()) == {"video"}


def test_a_held_import_can_keep_too(sqlite_world):
    world, shop = sqlite_world, sqlite_world.open_shop(6)
    world.publish()
    shop.products, shop.template["prompt"] = shop.products[:2], BETTER
    assert shop.import_().status == "held"
    confirm(shop.pipeline, "a test", None, keep_existing=True)

    assert world.work() == {"complete": 2} and len(world.account.billed) == 6


def test_a_clip_that_states_a_price_is_not_kept(sqlite_world):
    world, shop = sqlite_world, sqlite_world.open_shop(1, prompt="Only {{ product.price }}")
    world.publish()
    shop.template["prompt"] = BETTER
    report = shop.import_(keep_existing=True)

    assert report.counts.clips_to_buy == 1 and "cannot be kept" in report.findings[0].reason
