"""The partitions are the current jobs, whatever imports replace and whatever people do to them by hand."""

import json

import dagster as dg
import pytest

from video_pipeline.defs import backfills, outbox, runs
from video_pipeline.operations import resolving
from video_pipeline.operations.job_filter import JobFilter
from video_pipeline_tests.defs.location import NAMES, VIDEO, Location
from video_pipeline_tests.simulator import Fault

pytestmark = pytest.mark.filterwarnings("ignore::dagster.BetaWarning")


def wanted(shop):
    return [job.key for job in shop.jobs()]


def test_a_replaced_partition_says_so_while_it_is_named_and_then_leaves(shop, atlas, instance):
    dagster = Location(shop.stock(3).buy_from(atlas), instance)
    shop.run()
    dagster.settle()
    renamed, kept, removed = wanted(shop)
    backfill = dagster.start_backfill([renamed])
    run = instance.add_run(dg.DagsterRun("theirs", tags={"dagster/partition": removed}))
    shop.products[0]["name"] = "Renamed"
    shop.products.pop()
    shop.run()
    successor = wanted(shop)[-1]

    dagster.settle()
    assert dagster.keys() == [renamed, kept, removed, successor]
    assert (dagster.page(renamed)["state"], dagster.page(renamed)["replaced_by"]) == ("superseded", successor)
    assert dagster.page(removed)["why"] == "The import in force no longer wants it."
    assert len(instance.fetch_observations(VIDEO, 9).records) == 2

    dagster.end_backfill(backfill)
    dagster.tick()
    assert dagster.keys() == [kept, removed, successor]

    shop.stock(3).import_()
    instance.report_run_canceled(run)
    dagster.settle()
    assert dagster.keys() == [kept, removed, renamed] and dagster.colours() == ["green"] * 3
    assert "why" not in dagster.page(removed)


def test_correcting_a_refused_prompt_leaves_nothing_red(dagster, atlas):
    atlas.refuse_prompts = lambda prompt: "A video" in prompt
    dagster.shop.import_()
    dagster.settle()
    assert dagster.colours() == ["red"] * 2
    dagster.shop.template["prompt"] = "A film of {{ product.name }}."

    assert dagster.import_().success

    assert dagster.keys() == wanted(dagster.shop)
    assert dagster.materialize(*dagster.keys()).success and dagster.colours() == ["green"] * 2


def test_a_backfill_that_imports_goes_on_with_the_successors_of_its_keys(dagster):
    shop = dagster.shop.stock(4)
    dagster.import_()
    renamed, kept, _, removed = before = dagster.keys()
    backfill = dagster.start_backfill([renamed, kept, removed], "video_jobs")
    shop.products[0]["name"] = shop.products[2]["name"] = "Renamed"
    shop.products.pop()
    shop.import_()
    backfills.follow_replacements(dagster.instance, shop.pipeline.database, NAMES)
    assert dagster.keys_in(backfill) == {renamed, kept, removed}, "the successors have no partitions yet"

    dagster.import_()

    successor = dagster.keys()[4]
    assert successor.startswith("SKU-1") and dagster.keys_in(backfill) == {successor, kept}
    # As the daemon does if it had read the backfill just before.
    dagster.instance.update_backfill(backfill)
    assert dagster.keys()[:4] == before
    dagster.tick()
    assert dagster.keys_in(backfill) == {successor, kept}

    dagster.end_backfill(backfill)
    dagster.tick()
    assert dagster.keys() == wanted(shop)


def test_every_key_can_be_replaced_over_several_calls(dagster, monkeypatch):
    monkeypatch.setattr(outbox, "PARTITIONS_PER_CALL", 2)
    shop = dagster.shop.stock(5)
    shop.plan["budget"] = {"clips_per_day": 0}
    for version in ("1", "2"):
        shop.template["version"] = version
        shop.import_()
        assert not dagster.tick() and dagster.keys() == wanted(shop)


def test_a_replaced_jobs_paid_clip_is_still_collected(sqlite_shop, start_simulator, instance):
    runway = start_simulator("runway")
    dagster = Location(shop := sqlite_shop.stock(1).buy_from(runway), instance)
    runway.inject(Fault.LOST_REPLY)
    shop.run()
    [old] = wanted(shop)
    shop.products[0]["name"] = "Renamed"
    shop.plan["budget"] = {"clips_per_day": 0}
    shop.import_()
    dagster.settle()
    with shop.turn() as queue:
        resolving.resolve(queue, JobFilter([old]), resolving.Resolution.ADOPT, runway.ledger[0].remote_id)

    dagster.settle()

    assert shop.rows("clip")[0].sha256 and dagster.keys() == wanted(shop)


def test_a_partition_added_by_hand_is_named_and_dropped_and_turns_no_other_red(dagster):
    instance, shop = dagster.instance, dagster.shop
    assert not dagster.tick() and "launch the job shop_import first" in dagster.skip_reason
    instance.add_dynamic_partitions(NAMES.partitions_name, ["first-try"])
    alone = dagster.materialize("first-try")
    assert not alone.success and "`first-try`" in dagster.said(alone) and "shop_import first" in dagster.said(alone)
    shop.run()
    dagster.settle()
    instance.add_dynamic_partitions(NAMES.partitions_name, ["oops"])
    run = instance.add_run(dg.DagsterRun("theirs", tags={runs.RANGE_START: wanted(shop)[0], runs.RANGE_END: "oops"}))
    dagster.tick()

    among_others = dagster.materialize(wanted(shop)[0], "oops")

    assert among_others.success and "No job of shop has the key `oops`." in dagster.said(among_others)
    instance.report_run_canceled(run)
    assert not dagster.tick() and "`oops`. Dropped" in dagster.skip_reason
    assert dagster.keys() == wanted(shop) and dagster.colours() == ["green"] * 2


def test_what_is_wiped_or_deleted_by_hand_is_rebuilt(dagster, atlas):
    atlas.refuse_prompts = lambda prompt: "2" in prompt
    dagster.shop.run()
    dagster.settle()
    green, red = dagster.keys()

    dagster.instance.wipe_assets([VIDEO, NAMES.asset("product_snapshot")])
    dagster.settle()
    assert dagster.colours() == ["green", "red"] and dagster.latest("product_snapshot")["products_valid"] == 2

    dagster.instance.wipe_assets([VIDEO])
    dagster.instance.report_runless_asset_event(dg.AssetObservation(VIDEO, "an event before the sensor looks"))
    dagster.instance.delete_dynamic_partition(NAMES.partitions_name, green)
    dagster.cursor = json.dumps({"compared_at": 0})
    dagster.settle()
    assert (dagster.keys(), dagster.colours(), atlas.submits) == ([red, green], ["red", "green"], 2)
