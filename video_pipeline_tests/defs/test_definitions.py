"""The definitions, run in this process on a real Dagster instance."""

import dagster as dg
import pytest
from dagster_aws.s3 import S3Resource

from video_pipeline.definitions import PipelineResource, build_definitions
from video_pipeline.defs import batches, runs
from video_pipeline.defs.batches import as_batches
from video_pipeline.defs.outbox import Partition
from video_pipeline.defs.video_run import VideoRun
from video_pipeline.operations import reviewing
from video_pipeline.operations.job_filter import JobFilter
from video_pipeline_tests.defs.location import NAMES, VIDEO, Location
from video_pipeline_tests.simulator import Fault
from video_pipeline_tests.support.shop import Shop

pytestmark = pytest.mark.filterwarnings("ignore::dagster.BetaWarning")


def test_a_partition_explains_its_video(shop, atlas, instance):
    dagster = Location(shop.buy_from(atlas), instance)
    assert dagster.execute("shop_import").success

    [request] = dagster.settle()

    first, last = shop.jobs()
    assert (request.tags[runs.RANGE_START], request.tags[runs.RANGE_END]) == (first.key, last.key)
    assert dagster.colours() == ["green", "green"]
    [record] = instance.fetch_materializations(dg.AssetRecordsFilter(VIDEO, asset_partitions=[last.key]), 9).records
    shown = {name: entry.value for name, entry in record.asset_materialization.metadata.items()}
    assert (shown["import_id"], shown["row"], shown["sha256"], shown["uri"]) == (1, 3, last.sha256, last.uri)
    assert (shown["prompt"], shown["cost_usd"]) == ("A video of Product 2.", float(last.usd))
    assert shown["video"] == f"http://127.0.0.1:3001/videos/{last.key}"
    assert shown["poster"].startswith("![poster frame](data:image/jpeg")
    assert [row.data["remote_id"] for row in shown["attempts"].records] == [last.attempts[0].remote_id]


def test_a_video_that_was_replaced_before_dagster_saw_it_gets_no_partition(dagster):
    shop = dagster.shop
    shop.template["prompt"] = "Only {{ product.price }}"
    shop.run()
    shop.products[0]["price"] = "77.00"
    shop.import_()

    dagster.settle()

    assert dagster.keys() == [job.key for job in shop.jobs()] and dagster.colours() == ["green"] * 2


def test_a_rejected_import_fails_visibly_and_leaves_the_current_one(dagster):
    dagster.execute("shop_import")
    dagster.shop.products.append(dagster.shop.product(1))

    result = dagster.execute("shop_import")

    assert not result.success and "Import 2 is rejected" in str(result.get_step_failure_events()[0])
    [raw] = result.get_asset_materialization_events()
    assert raw.materialization.metadata["findings"].value.records[0].data["action"] == "stop_import"
    assert dagster.shop.states() == {"ready": 2}


def test_a_failed_range_keeps_its_greens_and_a_person_retries_once(dagster, atlas):
    shop = dagster.shop.stock(3)
    atlas.refuse_prompts = lambda prompt: "2" in prompt
    shop.import_()
    dagster.settle()
    keys = [job.key for job in shop.jobs()]
    [observed] = dagster.instance.fetch_observations(VIDEO, 9).records
    assert observed.partition_key == keys[1]

    assert not dagster.materialize(keys[0], keys[2]).success
    assert (dagster.colours(), atlas.submits) == (["green", "red", "green"], 4)

    atlas.refuse_prompts = lambda prompt: False
    assert dagster.materialize(keys[0], keys[2]).success
    assert (dagster.colours(), atlas.submits) == (["green"] * 3, 5)


def test_materializing_never_sends_an_unknown_submit_or_an_unwanted_job(sqlite_shop, start_simulator, instance):
    runway = start_simulator("runway")
    dagster = Location(shop := sqlite_shop.stock(1).buy_from(runway), instance)
    runway.inject(Fault.LOST_REPLY)
    shop.run()
    shop.products.append(shop.product(2))
    dagster.execute("shop_import")
    unknown, unwanted = (job.key for job in shop.jobs())
    shop.products.pop()
    shop.import_()

    dagster.materialize(unknown, unwanted)
    assert runway.submits == 1

    assert dagster.operate(
        "resolve", keys=[unknown], resolution="adopt", remote_id=runway.ledger[0].remote_id, by="me"
    ).success
    dagster.settle()
    assert dagster.colours()[0] == "green" and runway.submits == 1
    assert any(row.actor.startswith("me, Dagster") for row in shop.rows("history"))


def test_scattered_changes_share_one_run_with_exact_colours(dagster):
    shop = dagster.shop.stock(9)
    shop.run()
    dagster.settle()
    with shop.turn() as queue:
        reviewing.reject(queue, JobFilter(skus=["SKU-1", "SKU-3", "SKU-5", "SKU-7"]), "dull")

    [request] = dagster.settle()

    assert request.job_name == "shop_videos_by_key"
    assert dagster.colours() == ["red", "green"] * 4 + ["green"]
    assert dagster.operate("reject", skus=["SKU-3"], reason="dull", new_take=True).success
    dagster.settle()
    assert dagster.colours()[:4] == ["red", "green", "green", "green"]


def test_the_sensor_requests_only_what_can_advance(dagster, atlas):
    shop = dagster.shop.stock(4)
    shop.plan["budget"] = {"clips_per_day": 3}
    shop.template["review"] = "manual"
    shop.import_()
    assert dagster.operate("pause", catalog="shop").success
    assert not dagster.tick()

    dagster.operate("resume")
    dagster.settle()
    assert (dagster.colours(), len(atlas.ledger)) == (["missing"] * 4, 3)

    assert dagster.operate("approve", catalog="shop").success
    dagster.settle()
    assert dagster.colours() == ["green"] * 3 + ["missing"]


def test_an_operator_job_refuses_an_empty_choice(dagster):
    assert "Name the jobs" in str(dagster.operate("retry").get_step_failure_events()[0])


def test_a_new_dagster_instance_is_told_everything(dagster, atlas, other_instance):
    dagster.shop.import_()
    dagster.settle()

    elsewhere = Location(dagster.shop, other_instance)
    elsewhere.settle()

    assert (elsewhere.colours(), len(atlas.ledger)) == (["green"] * 2, 2)


def test_an_instance_that_returns_keeps_its_own_order_of_partitions(dagster):
    shop = dagster.shop
    shop.import_()
    first, second = (job.key for job in shop.jobs())
    dagster.instance.add_dynamic_partitions(NAMES.partitions_name, [second, first])

    [request] = dagster.settle()

    assert (request.tags[runs.RANGE_START], dagster.colours()) == (second, ["green"] * 2)


def test_a_video_that_goes_back_to_review_is_not_green(dagster):
    dagster.shop.import_()
    dagster.settle()
    dagster.shop.template["review"] = "manual"
    dagster.shop.import_()

    dagster.settle()

    assert dagster.colours() == ["red"] * 2


def test_a_clip_that_another_catalog_wants_too_is_made(dagster, atlas):
    other = Shop(dagster.shop.folder, catalog="aaa").buy_from(atlas)
    other.import_()
    other.close()
    dagster.shop.import_()

    dagster.settle()

    assert dagster.colours() == ["green"] * 2


def test_the_sensor_backs_off_when_runs_keep_breaking_down(dagster, monkeypatch):
    dagster.shop.import_()
    monkeypatch.setattr(VideoRun, "begin", None)
    for _ in range(3):
        [request] = dagster.tick()
        dagster.execute(request.job_name, request.run_config, request.tags)

    assert not dagster.tick()


def test_a_run_with_someone_elses_steps_is_never_judged_by_its_silence(dagster, monkeypatch):
    job = dagster.definitions.resolve_job_def("shop_feed")
    selection = {NAMES.asset("video_feed"), dg.AssetKey("campaign")}
    run = dagster.instance.add_run(
        dg.DagsterRun(job.name, asset_selection=selection, status=dg.DagsterRunStatus.STARTED)
    )
    monkeypatch.setattr(runs, "is_dead", lambda *_: True)

    dagster.tick()

    assert not dagster.instance.get_run_by_id(run.run_id).is_finished


def test_a_silent_run_is_failed_and_its_jobs_taken_up(dagster):
    dagster.shop.import_()
    [request] = dagster.tick()
    job = dagster.definitions.resolve_job_def(request.job_name)
    run = dagster.instance.create_run_for_job(job, tags=request.tags, status=dg.DagsterRunStatus.STARTED)
    assert not dagster.tick()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runs, "_STARTING_LEASES", 0)
        patch.setattr(runs, "_SHORTEST_GRACE_SECONDS", -1)
        dagster.settle()

    assert dagster.instance.get_run_by_id(run.run_id).is_failure
    assert dagster.colours() == ["green"] * 2


def test_checks(dagster):
    dagster.shop.products[0]["price"] = "free"
    dagster.shop.template["review"] = "manual"

    invalid_rows, *_ = dagster.execute("shop_import").get_asset_check_evaluations()
    dagster.settle()
    config = {"ops": {"shop_check_health": {"config": {"review_backlog": 0}}}}
    health = dagster.execute("shop_health", config).get_asset_check_evaluations()

    assert (invalid_rows.check_name, invalid_rows.passed) == ("no_invalid_rows", False)
    assert {check.check_name: check.passed for check in health} == {
        "unknown_submits": True,
        "queue_age_hours": True,
        "review_backlog": False,
        "can_buy": True,
        "nothing_parked": True,
        "needs_nobody": False,
    }


def test_objects_go_to_s3_through_the_users_resource(sqlite_shop, atlas, postgres, s3_server, instance):
    shop, storage = sqlite_shop.buy_from(atlas), s3_server.new_storage()
    resource = PipelineResource(
        home=str(shop.folder),
        database_url=postgres.new_database(),
        storage=storage,
        s3=S3Resource(endpoint_url=s3_server.url),
    )
    definitions = build_definitions([shop.save()], resource)

    assert definitions.resolve_job_def("shop_import").execute_in_process(instance=instance).success

    listed = s3_server.client.list_objects_v2(Bucket="videos", Prefix=storage.removeprefix("s3://videos/") + "/images")
    assert listed["KeyCount"] == 1


def test_several_plans_merge_into_a_users_location_and_a_bad_one_breaks_no_other(tmp_path):
    Shop(tmp_path, catalog="spring-2027").save()
    Shop(tmp_path, catalog="autumn").save()
    Shop(tmp_path, catalog="retry").save()
    Shop(tmp_path, catalog="spring_2027").save()
    bad_cron = Shop(tmp_path, catalog="nightly")
    bad_cron.plan["schedule"] = "0 99 * * *"
    bad_cron.save()
    (tmp_path / "broken.yaml").write_text("catalog: [")

    @dg.asset(deps=[dg.AssetKey(["autumn", "video_jobs"])])
    def report(s3: S3Resource): ...

    merged = dg.Definitions.merge(dg.Definitions([report], resources={"s3": S3Resource()}), build_definitions(tmp_path))

    dg.Definitions.validate_loadable(merged)
    specs = {spec.key.to_user_string(): spec for spec in merged.resolve_all_asset_specs()}
    assert {"report", "autumn/video", "spring-2027/video"} <= set(specs)
    broken = " ".join(spec.description for key, spec in specs.items() if key.startswith("broken_plan"))
    assert all(cause in broken for cause in ("not valid YAML", "not a cron schedule", "has this name too"))


def test_only_long_stretches_become_ranges():
    def shapes(*positions):
        batches = as_batches([Partition(n, str(n)) for n in positions])
        return [(partitions[0].position, partitions[-1].position, is_range) for partitions, is_range in batches]

    assert shapes() == []
    assert shapes(1, 2, 3, 7) == [(1, 3, True), (7, 7, True)]
    assert shapes(1, 3, 5, 7, *range(10, 70), 99) == [(10, 69, True), (1, 99, False)]


def test_an_idle_tick_reads_neither_all_jobs_nor_all_partitions(dagster, monkeypatch):
    """Counts SQLite's own instructions, which must not grow with the catalog."""
    shop, costs = dagster.shop, []
    shop.plan["budget"] = {"clips_per_day": 0}
    for products in (10, 3000):
        shop.stock(products).import_()
        assert not dagster.tick()
        with monkeypatch.context() as patch:
            patch.setattr(dg.DagsterInstance, "get_dynamic_partitions", None)
            assert not dagster.tick()
        instructions = []
        with shop.pipeline.database.read() as tx:
            tx.connection.connection.set_progress_handler(lambda counted=instructions: counted.append(1), 10)
            assert not batches.next_batches(tx, "shop")
            tx.connection.connection.set_progress_handler(None, 0)
        costs.append(len(instructions))

    assert costs[1] <= costs[0] + 5


def test_blocks_and_rejections_from_dagster_reach_the_feeds_at_once(dagster):
    shop = dagster.shop
    shop.plan["destinations"] = {}
    dagster.execute("shop_import")
    dagster.settle()
    dagster.execute("shop_feed")

    assert dagster.operate("block", ids=["SKU-1"], reason="a recall").success
    assert list(shop.listed()) == ["SKU-2"]
    dagster.settle()
    assert dagster.page(shop.jobs()[0].key)["why"].endswith("blocked its product: a recall.")

    assert dagster.operate("unblock", ids=["SKU-1"]).success
    assert dagster.operate("reject", skus=["SKU-2"], reason="dull").success
    assert list(shop.listed()) == ["SKU-1"]


def test_nothing_is_requested_for_a_product_that_is_blocked_before_it_is_bought(dagster, atlas):
    dagster.execute("shop_import")
    dagster.operate("block", ids=["SKU-1"], reason="a recall")

    dagster.settle()

    assert dagster.colours() == ["missing", "green"] and len(atlas.ledger) == 1
