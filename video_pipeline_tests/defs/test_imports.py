"""Importing from Dagster, and what its assets show of imports made elsewhere."""

import pytest
from dagster._core.definitions.definitions_load_context import DefinitionsLoadContext, DefinitionsLoadType

from video_pipeline.definitions import build_definitions
from video_pipeline_tests.defs.location import Location

pytestmark = pytest.mark.filterwarnings("ignore::dagster.BetaWarning")


def test_a_limit_under_one_is_refused_and_a_source_is_found_beside_the_plan(dagster):
    shop = dagster.shop
    for limit in (0, -1):
        result = dagster.import_(limit=limit)
        assert not result.success and f"`limit` is {limit}, but a trial needs 1 or more" in dagster.said(result)
    assert not shop.rows("catalog_import")
    (shop.folder / "other.csv").write_text("sku,name,price,image_url\nOTHER,Other,3,picture.png\n")

    assert dagster.import_(source="other.csv").success

    assert [job.product_id for job in shop.jobs()] == ["OTHER"]


def test_a_plan_that_does_not_load_keeps_its_jobs_and_its_import_gives_the_plans_error(sqlite_shop, instance):
    sqlite_shop.plan |= {"curency": "EUR", "schedule": "0 2 * * *"}
    dagster = Location(sqlite_shop, instance)

    said = dagster.said(dagster.import_())

    line = sqlite_shop.plan_file.read_text().splitlines().index("curency: EUR") + 1
    assert f"line {line}" in said and "Did you mean `currency`?" in said
    assert dagster.definitions.resolve_schedule_def("shop_nightly_import").cron_schedule == "0 2 * * *"


def test_a_run_finds_its_job_even_if_the_plan_has_lost_its_name_since_the_location_loaded(sqlite_shop, monkeypatch):
    loading = DefinitionsLoadContext(DefinitionsLoadType.INITIALIZATION)
    monkeypatch.setattr(DefinitionsLoadContext, "_instance", loading)
    loaded = build_definitions(sqlite_shop.save()).get_repository_def()
    sqlite_shop.plan_file.write_text("catalgo: shop")

    in_the_run = DefinitionsLoadContext(DefinitionsLoadType.RECONSTRUCTION, loaded.repository_load_data)
    monkeypatch.setattr(DefinitionsLoadContext, "_instance", in_the_run)

    assert build_definitions(sqlite_shop.plan_file).resolve_job_def("shop_import")


@pytest.mark.parametrize(
    ("edit", "purpose"), [({"prompt": "A film of {{ product.name }}."}, "buy them"), ({"review": "manual"}, "go ahead")]
)
def test_a_hold_names_the_job_that_confirms_it_and_not_the_command(dagster, edit, purpose):
    shop = dagster.shop.stock(3)
    shop.plan.update(holds={"replaced_clips": 0}, destinations={})
    shop.run()
    shop.template.update(edit)

    said = dagster.said(dagster.import_())

    assert f"or launch confirm_video_jobs to {purpose}" in said and "video-pipeline" not in said


def test_the_assets_show_a_confirmed_import_and_one_from_the_terminal_in_force(dagster):
    shop = dagster.shop.stock(30)
    shop.plan["budget"] = {"clips_per_day": 0}
    shop.import_()
    dagster.tick()
    assert dagster.latest("video_jobs")["import_id"] == 1
    shop.stock(2).products[0]["price"] = "free"
    said = dagster.said(dagster.import_())
    dagster.tick()
    for text in (said, dagster.latest("raw_import")["findings"].records[0].data["reason"]):
        assert "or launch confirm_video_jobs if they are really gone" in text and "video-pipeline" not in text
    assert dagster.latest("raw_import")["status"] == "held"

    assert dagster.operate("confirm").success

    assert [dagster.latest(asset)["import_id"] for asset in ("raw_import", "product_snapshot", "video_jobs")] == [3] * 3
    assert dagster.latest("raw_import")["status"] == "accepted"
    assert not dagster.check("no_invalid_rows", "product_snapshot").passed
