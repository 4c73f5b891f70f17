from dataclasses import replace

import pytest
from prometheus_client import generate_latest
from prometheus_client.parser import text_string_to_metric_families

from video_pipeline.delivery.export import export_catalog
from video_pipeline.errors import PipelineError
from video_pipeline.operations import pausing
from video_pipeline.operations.alerting import send_alerts
from video_pipeline.operations.renewing import renew
from video_pipeline.providers.contract import ErrorClass, Refused
from video_pipeline.reports.metrics import registry_of
from video_pipeline.reports.troubles import troubles
from video_pipeline.spending.scope import Scope
from video_pipeline.worker.milestones import Milestone
from video_pipeline_tests.simulator.server import Recorder, Response, closed_port
from video_pipeline_tests.support.processes import free_ports

HOUR = 3600


def kinds(shop):
    return [trouble.kind for trouble in troubles(shop.pipeline)]


def test_nothing_running_is_a_trouble_only_once_it_is_late(world):
    shop = world.open_shop(2)
    shop.plan |= {"schedule": "0 3 * * *", "timezone": "Europe/Berlin"}
    shop.import_()
    assert kinds(shop) == []

    world.clock.sleep(HOUR / 2)
    assert kinds(shop) == ["no_worker"]
    world.work()
    world.clock.sleep(3 * HOUR)
    assert kinds(shop) == []
    world.clock.sleep(HOUR)
    assert kinds(shop) == ["missed_import"]
    world.clock.sleep(23 * HOUR)
    shop.import_()
    assert kinds(shop) == ["stale_feed"]
    export_catalog(shop.pipeline, "shop")
    assert kinds(shop) == []

    shop.products[0]["price"] = "9.00"
    shop.import_()
    world.clock.sleep(HOUR / 2)
    assert kinds(shop) == ["stale_feed"]


def test_a_spent_budget_and_a_persons_pause_are_no_trouble(sqlite_world):
    world = sqlite_world
    world.open("lister", 3, budget={"clips_per_day": 1})
    world.work()
    world.clock.sleep(HOUR)
    assert kinds(world.shop) == []

    with world.shop.turn() as queue:
        pausing.pause(queue, None, None, "holiday")
    world.clock.sleep(48 * HOUR)
    assert kinds(world.shop) == []


def test_the_webhook_hears_once_of_each_beginning_and_end(world):
    world.open("lister", 2)
    world.account.mishaps.append(Refused(ErrorClass.MODERATED, "no"))
    world.work()
    statuses = [500]
    with Recorder(lambda request: Response(statuses.pop() if statuses else 200)) as hook:
        settings = world.shop.pipeline.settings.model_copy(update={"webhook_url": f"{hook.url}/T0/secret-part"})
        pipeline = replace(world.shop.pipeline, settings=settings)
        with pytest.raises(PipelineError, match="answered HTTP 500") as failure:
            send_alerts(pipeline)
        assert [send_alerts(pipeline), send_alerts(pipeline)] == [1, 0]
        world.account.mishaps.append(Refused(ErrorClass.NO_CREDIT, "ask <!channel>"))
        world.retry()
        world.work()
        assert [send_alerts(pipeline), send_alerts(pipeline)] == [2, 0]

    _, parked, no_credit, over = (request.json()["text"] for request in hook.requests)
    assert parked.startswith("Needs a person: shop: 1 job parked: moderated") and over.startswith("Over: shop: 1 job")
    assert "has no credit: ask &lt;!channel&gt;" in no_credit
    assert "secret-part" not in f"{failure.value} {world.shop.back_up()}"


def test_the_metrics_carry_the_same_troubles(sqlite_world):
    sqlite_world.shop.template["review"] = "manual"
    sqlite_world.open("lister", 1)
    sqlite_world.work()
    text = generate_latest(registry_of(sqlite_world.shop.pipeline, None)).decode()
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]

    assert [s.labels for s in samples if s.name == "video_pipeline_troubles" and s.value] == [
        {"catalog": "shop", "kind": "review"}
    ]
    assert next(s.value for s in samples if s.name == "video_pipeline_month_usd") == 0.25


def test_a_worker_of_one_catalog_does_not_hide_that_another_has_none(sqlite_world):
    world, shop, other = sqlite_world, sqlite_world.open_shop(1), sqlite_world.open_shop(1, "other", prompt="Own")
    shop.import_(), other.import_()
    for _ in range(12):
        worker = world.worker()
        worker._scope = Scope("shop")
        worker.run(Milestone.IDLE)
        world.clock.sleep(600)

    assert len(world.account.billed) == 1
    assert "no_worker" in kinds(shop)


def test_feeds_that_were_never_exported_are_stale_despite_nightly_imports(sqlite_world):
    world, shop, seen = sqlite_world, sqlite_world.open_shop(1), set()
    for night in range(7):
        shop.products[0]["price"] = f"{night + 1}.00"
        shop.import_()
        world.work()
        world.clock.sleep(24 * HOUR)
        seen.update(kinds(shop))

    assert "stale_feed" in seen


def test_feeds_that_lack_nothing_are_not_stale(sqlite_world):
    world, shop = sqlite_world, sqlite_world.open_shop(1)
    world.publish()
    world.clock.sleep(51 * HOUR)

    assert [str(each) for each in troubles(shop.pipeline)] == []


def test_renew_does_not_end_the_trouble_of_a_rejected_import(sqlite_world):
    world, shop = sqlite_world, sqlite_world.open_shop(1)
    world.publish()
    shop.template["prompt"] = "Better"
    shop.import_(keep_existing=True)
    world.clock.sleep(60)
    shop.products[0]["image_url"] = "gone.png"
    shop.products[0]["sku"] = ""
    assert shop.import_().status == "rejected" and "import_stopped" in kinds(shop)
    renew(shop.pipeline, "a test", None)

    assert "import_stopped" in kinds(shop)


def test_a_malformed_metrics_host_gets_a_clear_error(sqlite_shop):
    [port] = free_ports(1)

    assert "cannot serve metrics" in sqlite_shop.cli("work", "--metrics-port", port, "--metrics-host", "a..b", expect=1)


def test_a_trouble_exits_with_3_although_the_webhook_is_down(sqlite_shop):
    sqlite_shop.template["review"] = "manual"
    sqlite_shop.stock(1).run()
    with closed_port() as nowhere:
        sqlite_shop.env["VIDEO_PIPELINE_WEBHOOK_URL"] = nowhere

        assert "to review" in sqlite_shop.cli("status", "--check", expect=3)


def test_no_worker_does_not_end_at_midnight_without_a_webhook(sqlite_world):
    world, shop = sqlite_world, sqlite_world.open_shop(1)
    shop.import_()
    world.clock.sleep(22 * HOUR)
    assert "no_worker" in kinds(shop)
    world.clock.sleep(HOUR + 300)

    assert "no_worker" in kinds(shop)
