"""What differs from one Dagster instance to another: its storage, and how long its runs take to start."""

import time
from types import SimpleNamespace

import dagster as dg
import pytest

from video_pipeline.defs import events, runs
from video_pipeline.defs.partitions import remove_replaced
from video_pipeline_tests.defs.location import NAMES, Location

pytestmark = pytest.mark.filterwarnings("ignore::dagster.BetaWarning")


@pytest.fixture
def as_on_dagster_plus(monkeypatch):
    """dagster-cloud 1.13.27 returns this error from both cursor methods, and does not raise it. It has no SQL."""
    unsupported = NotImplementedError("KVS is not supported from the user cloud")
    storage = SimpleNamespace(get_cursor_values=lambda keys: unsupported, set_cursor_values=lambda pairs: unsupported)
    monkeypatch.setattr(dg.DagsterInstance, "daemon_cursor_storage", storage)
    monkeypatch.setattr(events, "SqlEventLogStorage", SimpleNamespace)
    monkeypatch.setenv("DAGSTER_CLOUD_DEPLOYMENT_NAME", "prod")


@pytest.mark.usefixtures("as_on_dagster_plus")
def test_dagster_plus_imports_works_prunes_and_is_told_from_another_deployment(
    sqlite_shop, atlas, instance, other_instance
):
    shop = sqlite_shop.stock(1).buy_from(atlas)
    prod, branch = Location(shop, instance), Location(shop, other_instance)
    assert prod.execute("shop_import").success
    prod.settle()
    branch.settle()
    assert prod.colours() == branch.colours() == ["green"]

    assert branch.operate("reject", skus=["SKU-1"], reason="dull").success
    branch.settle()
    prod.settle()
    assert prod.colours() == branch.colours() == ["red"]

    shop.products[0]["name"] = "Renamed"
    shop.import_()
    assert remove_replaced(instance, shop.pipeline, NAMES) == 1
    assert len(atlas.ledger) == 1


def is_failed_after(shop, instance, monkeypatch, seconds):
    """Whether the sensor fails a run that has been starting for so long."""
    run = instance.add_run(dg.DagsterRun("shop_videos", status=dg.DagsterRunStatus.STARTING))
    monkeypatch.setattr(runs, "time", SimpleNamespace(time=lambda: time.time() + seconds))
    Location(shop, instance).tick()
    return instance.get_run_by_id(run.run_id).is_failure


@pytest.mark.parametrize(
    ("timeout", "seconds", "is_failed"), [(1200, 1100, False), (1200, 1300, True), (30, 40, True), (0, 10**5, False)]
)
def test_the_instance_says_how_long_a_run_may_take_to_start(
    sqlite_shop, storages, monkeypatch, timeout, seconds, is_failed
):
    instance = storages.empty_instance(run_monitoring={"start_timeout_seconds": timeout})
    assert is_failed_after(sqlite_shop, instance, monkeypatch, seconds) is is_failed


@pytest.mark.usefixtures("as_on_dagster_plus")
def test_dagster_plus_judges_a_slow_start_itself(sqlite_shop, instance, monkeypatch):
    assert not is_failed_after(sqlite_shop, instance, monkeypatch, 3000)


def test_on_postgres_partitions_are_explained_and_removed_in_bulk(sqlite_shop, atlas, postgres):
    url = postgres.new_database().replace("postgresql:", "postgresql+psycopg2:")
    atlas.refuse_prompts = lambda prompt: True
    with dg.instance_for_test({"storage": {"postgres": {"postgres_url": url}}}) as instance:
        dagster = Location(shop := sqlite_shop.buy_from(atlas), instance)
        shop.run()
        dagster.settle()
        assert [dagster.page(job.key)["state"] for job in shop.jobs()] == ["needs_attention"] * 2

        shop.template["prompt"] = "A film of {{ product.name }}."
        shop.import_()
        dagster.tick()

        assert dagster.keys() == [job.key for job in shop.jobs()] and dagster.colours() == ["missing"] * 2
