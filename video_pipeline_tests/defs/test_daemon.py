"""Against Dagster's real webserver and daemon."""

from collections import Counter

import pytest

from video_pipeline.defs.runs import RANGE_END, RANGE_START
from video_pipeline_tests.support.dagster import Deployment
from video_pipeline_tests.support.processes import wait_until

pytestmark = pytest.mark.e2e


def billed_prompts(simulator):
    return Counter(bill.prompt for bill in simulator.ledger if bill.usd)


def keys_of(shop, *skus):
    return [job.key for job in shop.jobs() if job.product_id in skus]


def test_import_fail_materialize_and_catch_up_with_a_bare_worker(sqlite_shop, atlas):
    shop = sqlite_shop.stock(6).buy_from(atlas)
    atlas.refuse_prompts = lambda prompt: "Product 2" in prompt
    # Backfills, whose daemon wakes every 30 s, are left to test_ui.py.
    (shop.folder / "dagster.yaml").write_text("{run_queue: {dequeue_interval_seconds: 1}, telemetry: {enabled: false}}")
    with Deployment(shop) as dagster:
        dagster.stop_sensor("feed_sensor")
        assert dagster.wait_for_run(dagster.launch("shop_import")) == "SUCCESS"
        dagster.wait_for(green=5, red=1)
        [refused] = keys_of(shop, "SKU-2")
        assert dagster.partitions()[refused] == "red"

        atlas.refuse_prompts = lambda prompt: False
        dagster.launch("shop_videos", tags={"dagster/partition": refused})
        dagster.wait_for(green=6)

        dagster.stop_sensor("video_sensor")
        shop.products.append(shop.product(7))
        assert shop.run() == {"complete": 7}
        dagster.start_sensor("video_sensor")
        dagster.wait_for(green=7)
        assert set(dagster.staleness(list(dagster.partitions()))) == {"FRESH"}

    assert list(billed_prompts(atlas).values()) == [1] * 7


def test_a_range_with_refusals_is_exact_and_never_retried(shop, atlas):
    shop.stock(500).buy_from(atlas, max_in_flight=50).import_()
    atlas.refuse_prompts = lambda prompt: int(prompt.split()[-1].rstrip(".")) % 20 == 0
    with Deployment(shop) as dagster:
        dagster.wait_for(green=475, red=25)
        [run] = dagster.runs("videos")
        keys = list(dagster.partitions())
        assert (run["tags"][RANGE_START], run["tags"][RANGE_END]) == (keys[0], keys[-1])

        dagster.wait_for_ticks(3)

        assert len(dagster.runs("videos")) == 1
        assert atlas.submits == 500


def test_a_scheduled_import_requests_only_what_changed(sqlite_shop, atlas):
    shop = sqlite_shop.stock(5).buy_from(atlas)
    shop.cli("run", shop.plan_file)
    before = {job.key for job in shop.jobs()}
    shop.plan["schedule"] = "* * * * *"
    shop.products[1]["name"] = "Renamed"
    shop.products.append(shop.product(6))
    with Deployment(shop) as dagster:
        wait_until(lambda: len(atlas.ledger) == 7, 180, every=1)
        dagster.wait_for(green=6)

        assert dagster.runs("import")[0]["tags"]["dagster/schedule_name"] == "shop_nightly_import"
        [run] = [run for run in dagster.runs("videos") if "dagster/sensor_name" in run["tags"]]
        assert [run["tags"][RANGE_START], run["tags"][RANGE_END]] == keys_of(shop, "SKU-2", "SKU-6")
        assert set(dagster.staleness(sorted(before.intersection(dagster.partitions())))) == {"FRESH"}
    assert len(atlas.ledger) == 7


def test_recovers_by_itself_after_every_process_is_killed(shop, atlas):
    shop.env["VIDEO_PIPELINE_LEASE_SECONDS"] = "5"
    shop.stock(60).buy_from(atlas, max_in_flight=5).import_()
    # The kill may catch a run that is still starting.
    (shop.folder / "dagster.yaml").write_text("run_monitoring: {start_timeout_seconds: 60}")
    atlas.generation_seconds, atlas.latency = 0.5, 0.05
    with Deployment(shop) as dagster:
        wait_until(lambda: len(atlas.ledger) >= 20, 120, every=0.002)
        dagster.kill()
        assert len(atlas.ledger) < 60

        dagster.start()
        dagster.wait_for(green=60)

        assert dagster.runs("videos")[-1]["status"] == "FAILURE"
    assert list(billed_prompts(atlas).values()) == [1] * 60


def test_the_sensor_and_a_person_on_the_same_keys_charge_once(shop, atlas):
    shop.stock(80).buy_from(atlas, max_in_flight=4).import_()
    atlas.generation_seconds = 1
    keys = [job.key for job in shop.jobs()]
    with Deployment(shop) as dagster:
        wait_until(lambda: atlas.ledger, 120)
        manual = dagster.launch("shop_videos", tags={RANGE_START: keys[0], RANGE_END: keys[-1]})
        dagster.wait_for(green=80)

        assert dagster.status_of(manual) == "SUCCESS"
    assert len({attempt.worker.split(":")[1] for attempt in shop.rows("attempt")}) == 2
    assert list(billed_prompts(atlas).values()) == [1] * 80


def test_terminating_a_run_stops_the_spending_until_resumed(sqlite_shop, atlas):
    shop = sqlite_shop.stock(40).buy_from(atlas, max_in_flight=2)
    shop.import_()
    atlas.generation_seconds = 1
    with Deployment(shop) as dagster:
        wait_until(lambda: atlas.ledger, 120)
        [run] = dagster.runs("videos")
        dagster.terminate(run["id"])
        assert dagster.wait_for_run(run["id"]) == "CANCELED"
        bought = len(atlas.ledger)
        dagster.wait_for(green=bought, red=40 - bought)
        assert len(atlas.ledger) == bought < 40

        atlas.generation_seconds = 0
        dagster.launch("resume_video_jobs")
        dagster.wait_for(green=40)
    assert len(atlas.ledger) == 40


def test_a_changed_source_is_imported_once_it_holds_still(sqlite_shop, atlas):
    shop = sqlite_shop.buy_from(atlas)
    with Deployment(shop) as dagster:
        dagster.start_sensor("source_changed")
        dagster.wait_for(green=2)
        assert len(dagster.runs("import")) == 1


def test_no_tick_is_cut_off_when_100_000_partitions_are_added_and_replaced(sqlite_shop, atlas):
    shop = sqlite_shop.stock(10_000).buy_from(atlas)
    shop.template["variants"] = {f"v{number}": {} for number in range(10)}
    shop.plan["budget"] = {"clips_per_day": 20}
    shop.import_()
    with Deployment(shop) as dagster:
        dagster.wait_for(green=200, missing=99_800)
        dagster.wait_for_ticks(3)
        # As the first import after an upgrade does, this replaces every key and buys nothing.
        shop.template["version"] = "2"
        shop.import_()
        first_key = shop.rows("video_job")[100_000].key
        wait_until(lambda: next(iter(dagster.partitions()), None) == first_key, 180, every=5)
        dagster.wait_for(green=200, missing=99_800)

        ticks = [tick for tick in dagster.sensor("video_sensor")["ticks"] if tick["endTimestamp"]]
        print("Seconds for each tick, latest first:", [round(t["endTimestamp"] - t["timestamp"], 2) for t in ticks])
        assert {tick["status"] for tick in ticks} == {"SUCCESS", "SKIPPED"}
    assert len(atlas.ledger) == 20
