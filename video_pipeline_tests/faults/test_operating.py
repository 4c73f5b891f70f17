"""What a person sees and does on the command line when something has gone wrong."""

import json
import os
import shlex
import signal
from pathlib import Path

from video_pipeline_tests.faults.audit import Audit, audit
from video_pipeline_tests.faults.launcher import Trap
from video_pipeline_tests.simulator import Fault
from video_pipeline_tests.support.processes import wait_until

UNTIL_IDLE = ("work", "--until-idle")
AWAITING = 3


def done_by(shop, person):
    return [event.note for event in shop.rows("history") if event.actor == person]


def advised_command(shown, ending):
    [line] = [line for line in shown.splitlines() if line.endswith(ending) and "video-pipeline " in line]
    return shlex.split(line.partition("video-pipeline ")[2])


def test_pause_and_resume(shop, atlas, cli):
    shop.buy_from(atlas).import_()

    cli(shop, "pause", "--provider", "atlas", "--reason", "an audit", "--by", "ana")
    assert "Paused: atlas, by ana: an audit" in cli(shop, *UNTIL_IDLE, expect=AWAITING)
    assert atlas.submits == 0
    cli(shop, "resume", "--by", "ben")
    cli(shop, *UNTIL_IDLE)

    assert audit(shop, atlas) == Audit()
    assert (done_by(shop, "ana"), done_by(shop, "ben")) == (["paused atlas: an audit"], ["resumed atlas"])


def test_a_misspelt_pause_is_refused(sqlite_shop, cli):
    sqlite_shop.import_()

    assert "Did you mean `shop`?" in cli(sqlite_shop, "pause", "--catalog", "shpo", expect=1)
    assert "Did you mean `atlas`?" in cli(sqlite_shop, "pause", "--provider", "atlsa", expect=1)


def test_status_says_why_a_provider_is_paused_and_the_next_worker_probes_it(shop, atlas, cli):
    shop.buy_from(atlas).import_()
    shop.env[atlas.key_variable] = "a-mistyped-key"
    cli(shop, *UNTIL_IDLE, expect=AWAITING)

    assert f"Paused: atlas at {atlas.base_url}: bad_key: HTTP 401 (check ATLASCLOUD_API_KEY)" in cli(shop, "status")
    assert "\nvideo_pipeline_pauses 1.0\n" in cli(shop, "status", "--prometheus")

    shop.env.update(atlas.env)
    cli(shop, *UNTIL_IDLE)
    assert audit(shop, atlas) == Audit()


def test_each_command_that_show_advises_settles_an_unknown_submit(shop, start_simulator, cli):
    runway = start_simulator("runway")
    shop.buy_from(runway)
    for products, fault in enumerate([Fault.LOST_REPLY, Fault.ERROR_BEFORE_BILLING, Fault.LOST_REPLY], 1):
        runway.inject(fault)
        shop.stock(products).run()
    assert "3 jobs parked: unknown_submit" in cli(shop, *UNTIL_IDLE, expect=AWAITING)
    assert "name one key" in cli(shop, "resolve", "--all", "--adopt", "some-id", expect=1)

    for sku, ending in {"SKU-1": "REMOTE_ID", "SKU-2": "--not-sent", "SKU-3": "--resend"}.items():
        command = advised_command(cli(shop, "show", sku), ending)
        cli(shop, *(word.replace("REMOTE_ID", runway.ledger[0].remote_id) for word in command), "--by", "ana")
    cli(shop, *UNTIL_IDLE)

    assert audit(shop, runway) == Audit(billed_twice=1)
    assert shop.status().usd_charged == sum(bill.usd for bill in runway.ledger)
    assert len(done_by(shop, "ana")) == 3


def test_retry_selects_by_key_sku_error_class_and_catalog(shop, atlas, cli):
    atlas.refuse_prompts = lambda prompt: "4" not in prompt
    atlas.fault_rates = {Fault.EXPIRED_OUTPUT: 1}
    assert shop.stock(4).buy_from(atlas).run() == {"needs_attention": 4}
    atlas.refuse_prompts, atlas.fault_rates = lambda prompt: False, {}

    choices = ([shop.jobs()[0].key], ["--sku", "SKU-2"], ["--error-class", "moderated"], ["--catalog", "shop"])
    for number, choice in enumerate(choices):
        assert "Retrying 1 clip." in cli(shop, "retry", *choice, "--by", "ana")
        assert shop.jobs()[number].state != "needs_attention"

    assert shop.work() == {"complete": 4}
    assert audit(shop, atlas) == Audit()
    assert done_by(shop, "ana") == ["retried"] * 4


def test_verify_reports_what_is_missing_or_damaged_and_repair_buys_nothing(shop, atlas, cli):
    shop.stock(3).buy_from(atlas).template["captions"] = {"footer": "{{ product.price }}"}
    shop.run()
    cli(shop, "verify")
    first, second, _ = shop.jobs()
    Path(first.clip_uri).unlink()
    Path(second.uri).write_bytes(b"damaged")

    faults = json.loads(cli(shop, "verify", "--json", expect=1))["faults"]
    assert {(each["problem"], each["uri"]) for each in faults} == {("missing", first.clip_uri), ("damaged", second.uri)}
    assert shop.states() == {"complete": 3}

    cli(shop, "verify", "--repair", expect=1)
    assert shop.states() == {"captioning": 1, "complete": 2}
    cli(shop, *UNTIL_IDLE)
    cli(shop, "verify")
    assert audit(shop, atlas) == Audit()


def test_prune_removes_what_a_killed_download_left_once_it_is_old(sqlite_shop, atlas, launch, cli):
    shop = sqlite_shop.stock(1).buy_from(atlas)
    shop.import_()
    launch(shop, "work", trap=Trap("video_pipeline.providers.atlas:Atlas.download", after=True)).wait()
    [left] = (shop.folder / "home" / "objects" / "tmp").iterdir()

    assert "Removed 0 temporary objects" in cli(shop, "prune")
    os.utime(left, (0, 0))
    assert "Removed 1 temporary object" in cli(shop, "prune")
    assert not left.exists()


def test_a_clip_is_collected_from_its_provider_after_the_plan_has_moved_to_another(
    shop, atlas, start_simulator, launch, cli
):
    atlas.generation_seconds = 3600
    shop.stock(1).buy_from(atlas).import_()
    worker = launch(shop, "work")
    wait_until(lambda: shop.states() == {"accepted": 1})
    worker.send(signal.SIGTERM)
    worker.wait()
    [old] = shop.jobs()

    fal = start_simulator("fal")
    atlas.ledger[0].finished_at = 0
    assert shop.buy_from(fal).run() == {"complete": 1}

    for simulator, key in ((atlas, old.key), (fal, shop.jobs()[0].key)):
        [bill], shown = simulator.ledger, cli(shop, "show", key)
        assert simulator.model in shown and bill.remote_id in shown
        [job] = json.loads(cli(shop, "show", key, "--json"))["jobs"]
        assert Path(job["uri"]).read_bytes() == bill.video
    assert f"{old.key}  superseded  atlas" in cli(shop, "show", "SKU-1")


def test_until_idle_has_nothing_to_wait_for_in_an_empty_queue(sqlite_shop, cli):
    cli(sqlite_shop, *UNTIL_IDLE, expect=0)


def test_until_idle_stays_for_the_clips_of_a_worker_that_died(shop, atlas, launch, cli):
    shop.buy_from(atlas).import_()
    shop.env["VIDEO_PIPELINE_LEASE_SECONDS"] = "2"
    launch(shop, "work", trap=Trap("video_pipeline.worker.steps.send:Send.run", after=True)).wait()

    cli(shop, *UNTIL_IDLE)

    assert audit(shop, atlas) == Audit()
    assert shop.status().expired_leases > 0
