import signal
from contextlib import suppress
from itertools import count
from threading import Thread
from unittest import mock

import pytest

from video_pipeline.imports.importing import Preparation, storing_objects
from video_pipeline.operations import reviewing
from video_pipeline.operations.job_filter import JobFilter
from video_pipeline.operations.pruning import Pruned, prune
from video_pipeline.operations.repairing import count_pruned, verify_objects
from video_pipeline.reports.lineage import find_jobs, lineages
from video_pipeline.worker.steps.render import RenderAds
from video_pipeline_tests.faults.launcher import Command, Trap

DAY = 86400
pytestmark = pytest.mark.usefixtures("quick_ads")


def stored(shop, folder="videos"):
    return sorted(key for key in shop.pipeline.store.keys(folder) if not key.endswith(".json"))


def pruned(shop, days, **options):
    return prune(shop.pipeline, "a test", days, **options)


def after_price_changes(world, *prices):
    shop = world.open_shop(2, captions={"footer": "{{ product.price }}"})
    for price in prices:
        shop.products[0]["price"] = price
        world.publish()
        world.clock.sleep(10 * DAY)
    return shop


def test_what_nothing_wanted_for_that_long_goes_and_comes_back_for_free(world):
    shop = after_price_changes(world, "1.00", "2.00", "3.00")
    first, listed = shop.rows("video_job")[0], shop.listed()

    assert pruned(shop, 15, dry_run=True) == Pruned(1, 0, 1, is_dry_run=True) and len(stored(shop)) == 4
    assert pruned(shop, 15) == Pruned(1, 0, 1) and pruned(shop, 15) == Pruned()
    assert len(stored(shop)) == 3 and shop.listed() == listed and not verify_objects(shop.pipeline)[1]
    with shop.pipeline.database.read() as tx:
        [job] = lineages(tx, shop.pipeline.store, find_jobs(tx, first.sha256))
        assert job.is_pruned and job.attempts and count_pruned(tx) == 2

    shop.products[0]["price"] = "1.00"

    assert world.publish()["SKU-1"] == "€1.00" and len(world.account.billed) == 2


def test_it_keeps_what_stands_in_is_in_its_grace_or_is_prepared(sqlite_world):
    world, shop = sqlite_world, after_price_changes(sqlite_world, "1.00")
    shop.template["captions"]["headline"] = "New"
    shop.import_()
    world.clock.sleep(10 * DAY)
    assert pruned(shop, 0).videos == 0

    world.publish()
    shop.products[0]["price"] = "9.00"
    shop.import_(preparation=Preparation())
    world.work()
    world.clock.sleep(3 * DAY)
    assert pruned(shop, 1).videos == 0 and len(stored(shop, "public/shop/videos")) == 4

    assert pruned(shop, 0).videos == 2
    assert (len(stored(shop)), len(stored(shop, "public/shop/videos"))) == (3, 2)


def test_a_rejected_takes_video_goes_and_its_clip_stays(sqlite_world):
    world, shop = sqlite_world, after_price_changes(sqlite_world, "1.00")
    with shop.turn() as queue:
        reviewing.reject(queue, JobFilter(skus=["SKU-1"]), "dull", new_take=True)
    world.publish()
    world.clock.sleep(2 * DAY)

    assert pruned(shop, 3).videos == 0 and pruned(shop, 1).videos == 1 and len(stored(shop, "clips")) == 3


def test_only_pictures_behind_no_paid_clip_go_and_a_held_import_keeps_its_own(world):
    shop = world.open_shop(4)
    world.publish()
    for colour in ("orange", "purple"):
        shop.draw("0.png", colour)
        shop.import_()
    shop.draw("0.png", "black")
    shop.products = shop.products[:1]
    assert shop.import_().status == "held"
    world.clock.sleep(10 * DAY)

    assert pruned(shop, 1) == Pruned(0, 1, 0) and len(stored(shop, "images")) == 6
    assert not verify_objects(shop.pipeline)[1]


def test_a_stop_at_any_deletion_loses_nothing_and_the_next_run_finishes(sqlite_world):
    shop = after_price_changes(sqlite_world, "1.00", "2.00", "3.00")
    store, listed = shop.pipeline.store, shop.listed()
    for _ in range(4):
        delete, calls = store.delete, count()

        def delete_once(key, delete=delete, calls=calls):
            if next(calls):
                raise KeyboardInterrupt
            delete(key)

        with mock.patch.object(store, "delete", delete_once), suppress(KeyboardInterrupt):
            pruned(shop, 1)
        assert not verify_objects(shop.pipeline)[1] and shop.listed() == listed

    assert (len(stored(shop)), len(stored(shop, "imports/sources"))) == (2, 1)


def test_real_kills_lose_nothing_and_the_next_run_finishes(sqlite_shop):
    shop = sqlite_shop
    shop.template["captions"] = {"footer": "{{ product.price }}"}
    for price in ("1.00", "2.00", "3.00"):
        shop.products[0]["price"] = price
        shop.run()
    wanted = sorted(job.object_key for job in shop.jobs())
    for function, after in (
        ("operations.pruning.videos.VideoPruner._let_go", True),
        ("storage.local.LocalStore.delete", False),
        ("storage.local.LocalStore.delete", True),
        ("operations.pruning.inputs._needed_imports", True),
        ("storage.local.LocalStore.delete", True),
    ):
        trap = Trap(f"video_pipeline.{function}", after)
        assert Command(shop, "prune", "--keep-days", 0, trap=trap).wait() == -signal.SIGKILL
        assert not verify_objects(shop.pipeline)[1]
    shop.cli("prune", "--keep-days", 0)

    assert (stored(shop), len(stored(shop, "imports/sources"))) == (wanted, 1)


def test_a_video_that_a_worker_is_making_again_is_not_deleted_under_it(sqlite_world):
    world, shop = sqlite_world, after_price_changes(sqlite_world, "1.00", "2.00")
    with mock.patch.object(shop.pipeline.store, "delete", side_effect=KeyboardInterrupt), suppress(KeyboardInterrupt):
        pruned(shop, 1)
    shop.products[0]["price"] = "1.00"
    shop.import_()
    worker = world.worker().work_through(RenderAds)
    pruned(shop, 1)
    worker.take_turn()

    assert shop.states() == {"complete": 2} and not verify_objects(shop.pipeline)[1]


def test_it_waits_for_an_import_that_is_storing_pictures(world):
    shop = after_price_changes(world, "1.00")
    with storing_objects(shop.pipeline):
        shop.pipeline.store.create("images/ab/ab12", b"not yet in the ledger")
        pruning = Thread(target=pruned, args=[shop, 0])
        pruning.start()
        pruning.join(0.5)
        assert shop.pipeline.store.exists("images/ab/ab12")
    pruning.join()

    assert not shop.pipeline.store.exists("images/ab/ab12")


def test_a_killed_import_does_not_make_yesterdays_video_old(sqlite_world):
    world, shop = sqlite_world, sqlite_world.open_shop(1, captions={"footer": "{{ product.price }}"})
    world.publish()
    world.clock.sleep(100 * DAY)
    shop.products[0]["price"] = "2.00"
    world.publish()
    world.clock.sleep(DAY)
    assert prune(shop.pipeline, "a test", 30, dry_run=True).videos == 0
    shop.products[0]["price"] = "3.00"
    shop.import_and_die()
    world.publish()

    assert prune(shop.pipeline, "a test", 30).videos == 0
