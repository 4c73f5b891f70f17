"""The commands, each in a process of its own."""

import csv
import json
import subprocess

import pytest

from video_pipeline_tests.simulator.server import Response, Server


def test_run_makes_the_videos_once_and_show_traces_them(sqlite_shop, atlas):
    shop = sqlite_shop.buy_from(atlas)

    printed = shop.cli("run", shop.plan_file)

    job = shop.jobs()[1]
    assert "2/2" in printed and job.uri in printed and "Warning" not in printed
    shop.products.reverse()
    assert "0 new, 2 reused" in shop.cli("run", shop.plan_file)
    assert len(atlas.ledger) == 2 and shop.json("status")["jobs"] == {"complete": 2}

    (copy := shop.folder / "downloaded.mp4").write_bytes(shop.pipeline.store.read(job.object_key))
    for name in (job.key, "SKU-2", copy, job.attempts[0].remote_id):
        [shown] = shop.json("show", name)["jobs"]
        assert (shown["key"], shown["imports"][0]["row"], shown["history"][-1]["to_state"]) == (job.key, 3, "complete")
    assert all(fact in shop.cli("show", job.key) for fact in ("row 3 of", job.attempts[0].remote_id, "A video of"))
    assert job.key in shop.cli("show", "--import", 1)
    assert "not a video that was made here" in shop.cli("show", shop.plan_file, expect=1)


def test_a_trial_buys_only_its_products_and_a_spent_budget_exits_with_3(sqlite_shop, atlas):
    shop = sqlite_shop.stock(5).buy_from(atlas)
    shop.plan["budget"] = {"clips_per_day": 3}

    shop.cli("run", shop.plan_file, "--sku", "SKU-4")
    assert [bill.prompt for bill in atlas.ledger] == ["A video of Product 4."]

    assert "Today's budget does not cover" in shop.cli("run", shop.plan_file, expect=3)
    assert shop.states() == {"ready": 2, "complete": 3} and len(atlas.ledger) == 3


def test_a_finished_trial_exits_with_0_beside_a_queued_catalog(sqlite_shop, atlas):
    sqlite_shop.stock(3).buy_from(atlas).import_()

    assert "1/1" in sqlite_shop.cli("run", sqlite_shop.plan_file, "--limit", 1)
    assert len(atlas.ledger) == 1


def test_an_old_price_leaves_the_feed_as_soon_as_it_is_imported(sqlite_shop, atlas):
    shop = sqlite_shop.buy_from(atlas)
    shop.template["captions"] = {"footer": "{{ product.price }}"}
    shop.plan["destinations"] = {"base_url": "https://videos.example.com", "feeds": ["meta"]}
    shop.cli("run", shop.plan_file)
    shop.products[0]["price"] = "99.00"

    shop.cli("import", shop.plan_file)

    feed = shop.pipeline.store.read("public/shop/feeds/meta-en-IE.csv")
    assert b"SKU-1" not in feed and b"SKU-2" in feed


def test_a_signed_source_reaches_none_of_dagsters_files(sqlite_shop, atlas):
    shop = sqlite_shop.buy_from(atlas)
    with Server(lambda request: Response(200, (shop.folder / "shop.csv").read_bytes())) as server:
        shop.cli("run", shop.plan_file, "--source", f"{server.url}/export.csv?signature=very-secret")

    stored = [file.read_bytes() for file in (shop.folder / "home").rglob("*") if file.is_file()]
    assert any(b"export.csv" in data for data in stored) and not any(b"very-secret" in data for data in stored)


def test_run_without_a_key_says_so_and_goes_on_once_it_is_set(sqlite_shop, atlas):
    shop = sqlite_shop.buy_from(atlas)
    shop.env[atlas.key_variable] = ""

    assert atlas.key_variable in shop.cli("run", shop.plan_file, expect=3)

    shop.env[atlas.key_variable] = atlas.key
    shop.cli("run", shop.plan_file)
    assert shop.states() == {"complete": 2}


def test_run_refuses_bad_input_without_a_traceback(sqlite_shop):
    shop = sqlite_shop
    assert "could not read the catalog" in shop.cli("run", shop.plan_file, "--source", "gone.csv", expect=1)
    shop.products.append(shop.product(1))
    assert "Stops the import" in shop.cli("run", shop.plan_file, expect=1)


def test_check_changes_nothing_and_reports_as_json_and_csv(sqlite_shop):
    shop = sqlite_shop
    shop.products[1]["price"] = "=HYPERLINK(1)"

    report = shop.json("check", shop.plan_file, "--report", "report.csv")

    assert not (shop.folder / "home").exists()
    assert (report["accepted"], report["platform"], report["encoding"]) == (True, "plain", "utf-8")
    assert (report["jobs"], report["clips_to_buy"]) == ({"new": 1, "reused": 0}, 1)
    assert [(each["id"], each["price"], each["status"]) for each in report["products"]] == [
        ("SKU-1", "1.50", "valid"),
        ("SKU-2", None, "invalid"),
    ]
    [row] = csv.DictReader((shop.folder / "report.csv").read_text("utf-8-sig").splitlines())
    assert (row["row"], row["field"], row["value"], row["action"]) == ("3", "price", "'=HYPERLINK(1)", "row_invalid")


def test_a_catalogs_text_cannot_style_the_terminal(sqlite_shop):
    sqlite_shop.products[1].update(sku="[/bold]\x1b[2J", price="[red]x")

    printed = sqlite_shop.cli("check", sqlite_shop.plan_file)

    assert '"[red]x"' in printed and "[/bold]" in printed and "\x1b" not in printed


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["check", "gone.yaml"], 1, "gone.yaml: No such file"),
        (["retry"], 2, "name the jobs"),
        (["resolve", "SKU-1"], 2, "choose one of"),
        (["pause", "--catalog", "shpo"], 1, "no catalog named `shpo`"),
        (["status", "--catalog", "shpo"], 1, "no catalog named `shpo`"),
        (["show", "nothing"], 1, "names no job"),
        (["providers", "atlass"], 1, "Did you mean `atlas`?"),
    ],
)
def test_exit_statuses(sqlite_shop, arguments, status, message):
    assert message in sqlite_shop.cli(*arguments, expect=status)


def test_a_terminal_that_knows_only_ascii(sqlite_shop):
    sqlite_shop.products[1].update(name="Größe", price="zwölf")
    sqlite_shop.env["PYTHONIOENCODING"] = "ascii"

    # In a fresh interpreter, since the variable counts only at its start.
    text, as_json = (
        sqlite_shop.spawn("check", sqlite_shop.save(), *options, stdout=subprocess.PIPE).communicate()[0]
        for options in ([], ["--json"])
    )
    assert "zw\\xf6lf" in text and json.loads(as_json)["products"][1]["name"] == "Größe"


def test_a_bad_setting_is_named(sqlite_shop):
    sqlite_shop.env["VIDEO_PIPELINE_LEASE_SECONDS"] = "soon"

    assert "VIDEO_PIPELINE_LEASE_SECONDS" in sqlite_shop.cli("status", expect=1)


def test_providers_lists_models_and_tests_a_key_for_free(sqlite_shop, atlas):
    shop = sqlite_shop.buy_from(atlas)
    listed = {provider["name"]: provider for provider in shop.json("providers")}
    assert atlas.model in [model["model"] for model in listed["atlas"]["models"]]

    assert "the key works" in shop.cli("providers", "atlas", "--test", "--base-url", atlas.base_url)
    shop.env[atlas.key_variable] = "wrong-key"
    assert "bad_key" in shop.cli("providers", "atlas", "--test", "--base-url", atlas.base_url, expect=1)
    shop.env["KEY_SHOES"] = atlas.key
    assert "works" in shop.cli("providers", "atlas", "--test", "--base-url", atlas.base_url, "--key-from", "KEY_SHOES")
    assert not atlas.submits


@pytest.mark.parametrize("arguments", [["--help"], ["status"], ["show", "SKU-1"]])
def test_quick_commands_load_nothing_heavy(sqlite_shop, arguments):
    sqlite_shop.import_()
    sqlite_shop.env["PYTHONPROFILEIMPORTTIME"] = "1"

    _, imports = sqlite_shop.spawn(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE).communicate()
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}

    assert "typer" in loaded and not loaded & {"dagster", "pandas", "numpy", "av", "boto3", "alembic"}
