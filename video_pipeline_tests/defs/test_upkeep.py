from video_pipeline_tests.simulator.server import Recorder, Response


def test_a_cap_a_kept_change_and_its_renewal(dagster, atlas):
    shop = dagster.shop
    shop.plan["holds"] = {"replaced_clips": 0}
    assert "of $0.00 a month" in dagster.said(dagster.operate("budget", usd_per_month=0))
    dagster.import_()
    dagster.settle()
    assert not atlas.ledger and "budget for all catalogs" in dagster.skip_reason

    dagster.operate("budget", no_cap=True)
    dagster.settle()
    keys, shop.template["prompt"] = dagster.keys(), "Better: {{ product.name }}"
    dagster.import_()
    assert dagster.operate("confirm", keep_existing=True).success
    dagster.settle()
    assert dagster.keys() == keys and dagster.colours() == ["green", "green"] and len(atlas.ledger) == 2

    assert "Renewed 1 product" in dagster.said(dagster.operate("renew", ids=["SKU-1"]))
    dagster.settle()
    assert dagster.colours() == ["green", "green"] and len(atlas.ledger) == 3


def test_the_sensor_makes_what_is_prepared(dagster):
    dagster.import_()
    dagster.shop.stock(3)
    assert dagster.import_(prepare=True).success
    dagster.shop.stock(2).products[0]["price"] = "9.00"
    dagster.import_()
    dagster.settle()

    assert dagster.colours() == ["green"] * 3 and dagster.latest("raw_import")


def test_alerts_the_check_and_pruning_run_by_themselves(dagster, monkeypatch):
    dagster.shop.template["review"] = "manual"
    dagster.import_()
    dagster.shop.products[0]["price"] = "9.00"
    dagster.shop.run()
    assert dagster.follow("video_pipeline_pruning") == []

    with Recorder(lambda request: Response(200)) as hook:
        monkeypatch.setenv("VIDEO_PIPELINE_WEBHOOK_URL", hook.url)
        monkeypatch.setenv("VIDEO_PIPELINE_KEEP_DAYS", "0")
        for _ in range(2):
            dagster.follow("video_pipeline_alerts")
    dagster.execute("shop_health")
    [pruned] = dagster.follow("video_pipeline_pruning")

    assert ["2 jobs to review" in request.json()["text"] for request in hook.requests] == [True]
    assert not dagster.check("needs_nobody").passed and "1 imported file" in dagster.said(pruned)
