import pytest

from video_pipeline.errors import PipelineError
from video_pipeline.imports.importing import Preparation, Trial
from video_pipeline.operations import blocking, reviewing
from video_pipeline.operations.confirming import confirm
from video_pipeline.operations.job_filter import JobFilter
from video_pipeline.operations.renewing import renew, renew_for_new_takes

pytestmark = pytest.mark.usefixtures("quick_ads")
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


def listed_prompts(shop):
    clips = {clip.id: clip.request["prompt"] for clip in shop.rows("clip")}
    prompts = {job.key: clips[job.clip_id] for job in shop.rows("video_job")}
    return [prompts[row["job_key"]] for row in shop.manifest()]


@pytest.mark.parametrize("beside", [{"preparation": Preparation()}, {"trial": Trial(1)}], ids=["prepared", "trial"])
def test_a_product_keeps_the_clip_that_was_published_and_not_one_made_beside_it(world, beside):
    shop = world.open_shop(1)
    shop.plan["holds"] = {"replaced_clips": 1}
    world.publish()
    shop.template["prompt"] = "Black Friday: {{ product.name }}"
    shop.import_(**beside)
    world.work()
    shop.template["prompt"] = BETTER
    assert shop.import_().counts.clips_held == 1
    confirm(shop.pipeline, "a test", None, keep_existing=True)
    world.publish()

    assert listed_prompts(shop) == ["A video of Product 1."]


def test_a_clip_that_states_a_price_is_not_kept_after_a_killed_import(world):
    shop = world.open_shop(1, prompt="Only {{ product.price }}", captions={"footer": "{{ product.price }}"})
    shop.plan["holds"] = {"replaced_clips": 0}
    world.publish()
    shop.template["prompt"] = BETTER
    shop.import_()
    shop.products[0]["price"] = "9.00"
    shop.import_and_die()
    shop.import_()
    confirm(shop.pipeline, "a test", None, keep_existing=True)
    listed = world.publish()

    assert "Only €1.50" not in listed_prompts(shop), listed


def test_keep_existing_outlasts_a_hold_of_its_import(sqlite_world):
    world, shop = sqlite_world, sqlite_world.open_shop(6)
    world.publish()
    shop.products, shop.template["prompt"] = shop.products[:2], BETTER
    report = shop.import_(keep_existing=True)
    assert (report.status, report.counts.clips_to_buy) == ("held", 0)
    confirm(shop.pipeline, "a test", None)
    world.work()

    assert len(world.account.billed) == 6


def test_a_new_take_is_bought_for_a_catalog_that_shares_a_kept_clip(sqlite_world):
    world, shop, other = sqlite_world, sqlite_world.open_shop(1), sqlite_world.open_shop(1, "other")
    world.publish(), world.publish(other)
    shop.template["prompt"] = BETTER
    shop.import_(keep_existing=True)
    with shop.turn() as queue:
        reviewing.reject(queue, JobFilter(skus=["SKU-1"]), "dull", new_take=True)
    renew_for_new_takes(shop.pipeline, "a test")
    shop.import_(), other.import_()

    assert world.work() == {"complete": 2}


def test_a_new_take_is_bought_once_the_plan_has_gone_back_to_the_kept_prompt(sqlite_world):
    world, shop = sqlite_world, sqlite_world.open_shop(1)
    world.publish()
    first, shop.template["prompt"] = shop.template["prompt"], BETTER
    shop.import_(keep_existing=True)
    with shop.turn() as queue:
        reviewing.reject(queue, JobFilter(skus=["SKU-1"]), "dull", new_take=True)
    shop.template["prompt"] = first
    shop.import_(), shop.import_()

    assert world.work() == {"complete": 1}


def test_a_trial_tries_the_plans_prompt_on_a_product_that_keeps_its_clip(sqlite_world):
    world, shop = sqlite_world, sqlite_world.open_shop(1)
    world.publish()
    shop.template["prompt"] = BETTER
    shop.import_(keep_existing=True)
    shop.template["prompt"] = "A third video of {{ product.name }}."
    report = shop.import_(trial=Trial(1))

    assert report.counts.clips_to_buy == 1


def test_a_rejection_does_not_bring_back_a_clip_that_was_replaced_long_ago(sqlite_world):
    world, shop = sqlite_world, sqlite_world.open_shop(1, prompt="Last Christmas: {{ product.name }}")
    world.publish()
    shop.template["prompt"] = "A video of {{ product.name }}."
    world.publish()
    with shop.turn() as queue:
        reviewing.reject(queue, JobFilter(skus=["SKU-1"]), "dull", new_take=True)
    shop.template["prompt"] = BETTER
    shop.import_(keep_existing=True)
    world.publish()

    assert listed_prompts(shop) == ["A better video of Product 1."]


def test_the_real_imports_hold_can_be_kept_beside_a_later_preparation(sqlite_world):
    world, shop = sqlite_world, sqlite_world.open_shop(2, captions={"footer": "{{ product.price }}"})
    shop.plan["holds"] = {"replaced_clips": 0}
    world.publish()
    shop.template["prompt"] = BETTER
    shop.import_()
    shop.products[0]["price"] = "1.00"
    shop.import_(preparation=Preparation())

    assert confirm(shop.pipeline, "a test", None, keep_existing=True).report


def test_confirm_does_not_say_that_products_keep_clips_when_none_does(sqlite_world):
    world, shop = sqlite_world, sqlite_world.open_shop(1)
    shop.plan["holds"] = {"replaced_clips": 0}
    world.publish()
    shop.draw("0.png", "orange")
    shop.import_()

    assert "Products keep their clips" not in str(confirm(shop.pipeline, "a test", None, keep_existing=True))
