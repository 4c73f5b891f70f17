from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from decimal import Decimal

import pytest

from video_pipeline.errors import PipelineError, PlanError
from video_pipeline.imports import draft
from video_pipeline.imports.importing import Trial, import_catalog
from video_pipeline.operations import reviewing
from video_pipeline.operations.confirming import confirm
from video_pipeline.operations.job_filter import JobFilter
from video_pipeline.plan.loading import load_plan
from video_pipeline.reports.lineage import import_lineage
from video_pipeline.storage.keys import report_key, source_key
from video_pipeline_tests.support.shop import Shop
from video_pipeline_tests.support.world import SettableClock


def keys(shop):
    return {job.key for job in shop.jobs()}


def actions(report):
    return [(finding.row, finding.field, finding.action) for finding in report.findings]


def test_jobs_are_the_product_of_the_plan_and_share_clips(shop):
    shop.plan.update(locales=["en-IE", "de-DE", "it-IT"], aspect_ratios=["9:16", "1:1"])
    shop.template.update(
        prompt="{{ variant.scene }}", variants={"a": {"scene": "{{ product.name }}"}, "b": {"scene": "B"}}
    )

    report = shop.import_()

    # Variant b's prompt and picture are the same for both products, so even they share its clips.
    assert (report.counts.jobs_new, report.counts.clips_to_buy) == (24, 6)
    assert shop.states() == {"ready": 24}
    assert shop.pipeline.store.read(source_key(report.source_sha256)) == (shop.folder / "shop.csv").read_bytes()


def test_an_unchanged_night_adds_no_row(shop):
    shop.products[0]["price"] = "free"
    first = shop.import_()
    tables = ("finding", "video_job", "import_job", "import_product", "clip", "demand", "snapshot", "history")
    before = [shop.rows(table) for table in tables]

    second = shop.import_()

    assert second.unchanged and second.import_id == first.import_id and len(shop.rows("catalog_import")) == 1
    assert (second.counts.jobs_new, second.counts.jobs_reused, second.counts.clips_to_buy) == (0, 1, 1)
    assert second.findings == first.findings
    assert [shop.rows(table) for table in tables] == before


def test_a_new_file_with_the_same_products_adds_no_row_per_job(shop):
    shop.import_()
    shop.products = [product | {"stock": "7"} for product in reversed(shop.products)]

    assert not shop.import_().unchanged
    assert len(shop.rows("import_job")) == 2


def test_a_b_a_ends_at_a_and_buys_each_clip_once(shop, atlas):
    shop.buy_from(atlas).run()
    first = keys(shop)
    shop.products[0]["name"] = "Renamed"
    shop.run()
    assert len(keys(shop) - first) == 1

    shop.products[0]["name"] = "Product 1"
    report = shop.import_()

    assert (report.counts.jobs_new, report.counts.jobs_reused, report.counts.clips_to_buy) == (0, 2, 0)
    assert keys(shop) == first and shop.states() == {"complete": 2}
    assert len(atlas.ledger) == 3


def test_an_edit_changes_no_request_in_flight_and_the_paid_clip_is_collected(shop, atlas):
    shop.stock(1).buy_from(atlas).import_()

    def rename_once(event):
        if event == "submit_billed" and len(atlas.ledger) == 1:
            shop.products[0]["name"] = "Renamed"
            shop.import_()

    atlas.on_event = rename_once

    assert shop.work() == {"complete": 1}
    assert [bill.prompt for bill in atlas.ledger] == ["A video of Product 1.", "A video of Renamed."]
    assert [clip.state for clip in shop.rows("clip")] == ["complete", "complete"]


def test_a_replaced_job_that_was_not_sent_is_never_bought(shop, atlas):
    shop.buy_from(atlas).import_()
    shop.products[0]["name"] = "Renamed"

    shop.run()

    assert sorted(bill.prompt for bill in atlas.ledger) == ["A video of Product 2.", "A video of Renamed."]


def test_a_rejected_import_is_kept_and_its_correction_is_linked(shop):
    shop.import_()
    wanted = keys(shop)
    shop.products.append(shop.product(1) | {"name": "=cmd|x"})

    rejected = shop.import_()

    assert rejected.status == "rejected" and keys(shop) == wanted
    assert shop.import_().import_id == rejected.import_id
    assert b"stop_import" in shop.pipeline.store.read(report_key(rejected.import_id))
    shop.products[-1]["sku"] = "SKU-3"
    assert shop.import_().corrects_import_id == rejected.import_id


def test_going_back_to_the_old_file_also_corrects_a_rejection(sqlite_shop):
    sqlite_shop.import_()
    sqlite_shop.products.append(sqlite_shop.product(1))
    rejected = sqlite_shop.import_()
    sqlite_shop.products.pop()

    assert sqlite_shop.import_().corrects_import_id == rejected.import_id
    assert sqlite_shop.status().catalogs[0].latest_import_status == "accepted"


def test_check_predicts_the_import_and_writes_nothing(shop, atlas):
    shop.buy_from(atlas).plan["budget"] = {"clips_per_day": 1}

    checked = shop.check()

    assert not shop.rows("catalog_import") and not shop.rows("image") and not list(shop.pipeline.store.keys("images"))
    assert checked.counts == shop.import_().counts
    assert (checked.estimate_usd, checked.backlog.days) == (2 * atlas.seconds * atlas.usd_per_second, 2)


def test_lineage_from_an_import(shop):
    shop.stock(3).import_()
    old = {job.product_id: job.key for job in shop.jobs()}
    shop.products[0]["name"] = "Renamed"
    shop.products[1]["description"] = "Another snapshot, the same job."
    second = shop.import_()

    with shop.pipeline.database.read() as tx:
        found = import_lineage(tx, shop.pipeline.store, second.import_id)

    assert found["created"] == list(keys(shop) - set(old.values()))
    assert (found["reused"], found["replaced"]) == ([old["SKU-2"], old["SKU-3"]], [old["SKU-1"]])
    origins = {job.product_id: [(each.import_id, each.row) for each in job.imports] for job in shop.jobs()}
    assert origins == {"SKU-1": [(2, 2)], "SKU-2": [(1, 3), (2, 3)], "SKU-3": [(1, 4)]}


def test_two_imports_at_once_make_one_set_of_jobs(shop):
    plan, pipeline = load_plan(shop.stock(50).save()), shop.pipeline

    with ThreadPoolExecutor(3) as pool:
        reports = list(pool.map(lambda _: import_catalog(pipeline, plan, "a test"), range(3)))

    assert sorted(report.counts.jobs_new for report in reports) == [0, 0, 50]
    assert len(shop.rows("import_job")) == 50


def test_two_catalogs_share_a_clip_for_as_long_as_either_wants_it(shop, atlas, database_url):
    other = Shop(shop.folder, database_url, catalog="other").stock(1).buy_from(atlas)
    other.import_()
    shop.stock(1).buy_from(atlas).import_()
    other.products[0]["name"] = "Renamed"
    other.import_()
    other.close()

    assert shop.work() == {"complete": 2}
    assert sorted(attempt.catalog for attempt in shop.rows("attempt")) == ["other", "shop"]


def test_a_renamed_catalog_is_pointed_out_and_can_be_retired(shop, atlas):
    shop.buy_from(atlas).import_()
    shop.plan.update(catalog="renamed", source="renamed.csv")
    shop.template["prompt"] = "New {{ product.name }}"

    [finding] = shop.import_().findings
    assert "video-pipeline retire shop" in finding.reason
    assert "Retired shop and its 2 jobs" in shop.cli("retire", "shop")

    assert shop.work() == {"complete": 2} and len(atlas.ledger) == 2
    assert not shop.import_().findings


class TestHolds:
    def test_a_shrunken_catalog_waits_for_confirm(self, shop):
        shop.stock(10).import_()
        shop.stock(3)

        assert shop.import_().status == "held"
        assert shop.states() == {"ready": 10}

        (shop.folder / "shop.csv").unlink()
        report = confirm(shop.pipeline, "a person", None).report
        assert (report.status, report.corrects_import_id, shop.states()) == ("accepted", 2, {"ready": 3})

    def test_rows_that_turn_invalid_count_as_vanished(self, sqlite_shop):
        sqlite_shop.stock(10).import_()
        for product in sqlite_shop.products[2:]:
            product["image_url"] = ""

        assert sqlite_shop.import_().status == "held"

    def test_narrowing_select_is_deliberate(self, sqlite_shop):
        sqlite_shop.stock(10).import_()
        sqlite_shop.plan["select"] = {"limit": 2}

        assert sqlite_shop.import_().status == "accepted"

    def test_a_select_that_leaves_nothing_is_more_likely_a_slip(self, sqlite_shop):
        sqlite_shop.import_()
        sqlite_shop.plan["select"] = {"categories": ["Hmoe"]}

        assert sqlite_shop.import_().status == "held"

    @pytest.mark.parametrize("cause", ["prompt", "picture"])
    def test_mass_rebuying_waits_while_the_rest_goes_on(self, shop, atlas, cause):
        shop.stock(4).buy_from(atlas).plan["holds"] = {"replaced_clips": 3}
        shop.run()
        if cause == "prompt":
            shop.plan["templates"] = {"renamed": shop.template | {"prompt": "Now {{ product.name }}"}}
        else:
            shop.draw("picture.png", "red")
        shop.draw("new.png", "navy")
        shop.products.append(shop.product(5) | {"image_url": "new.png"})

        [finding] = shop.import_().findings

        assert (finding.action, finding.value) == ("hold_clips", cause)
        assert f"4 paid clips (about ${4 * atlas.seconds * atlas.usd_per_second})" in finding.reason
        assert shop.work() == {"complete": 1, "needs_attention": 4} and len(atlas.ledger) == 5
        again = shop.import_()
        assert (
            again.unchanged and again.awaits_person and again.counts.clips_held == shop.check().counts.clips_held == 4
        )
        assert confirm(shop.pipeline, "a person", "shop").hold.purchase.clips == 4
        assert shop.work() == {"complete": 5} and len(atlas.ledger) == 9

    def test_a_second_edit_does_not_slip_past_the_hold(self, sqlite_shop, atlas):
        shop = sqlite_shop.stock(4).buy_from(atlas)
        shop.plan["holds"] = {"replaced_clips": 3}
        shop.run()
        for name in ("second", "third"):
            shop.plan["templates"] = {name: shop.template | {"prompt": name + " {{ product.name }}"}}
            assert shop.run() == {"needs_attention": 4}


class TestTrial:
    def test_disturbs_nothing_and_its_clips_are_reused_at_launch(self, shop, atlas):
        shop.stock(5).buy_from(atlas).run()
        live = keys(shop)
        shop.template["prompt"] = "Trying {{ product.name }}"

        shop.import_(trial=Trial(limit=2))

        assert shop.work() == {"complete": 7} and keys(shop) > live
        assert shop.status().catalogs[0].import_id == 1
        assert shop.import_().counts.clips_to_buy == 3
        assert shop.work() == {"complete": 5} and len(atlas.ledger) == 10

    def test_a_real_import_ends_it_even_if_unchanged(self, shop):
        shop.import_()
        prompt, shop.template["prompt"] = shop.template["prompt"], "Trying {{ product.name }}"
        shop.import_(trial=Trial(skus=["SKU-2"]))
        assert shop.states() == {"ready": 3}

        shop.template["prompt"] = prompt
        assert shop.import_().unchanged and shop.states() == {"ready": 2}

    def test_cannot_loosen_the_terms_of_the_catalogs_clips(self, shop, atlas):
        shop.buy_from(atlas).template.update(review="manual", usd_per_clip="3")
        shop.import_()
        shop.template.update(review="auto", usd_per_clip="1")

        shop.import_(trial=Trial(limit=1))

        assert shop.work() == {"review": 2}
        assert {attempt.estimate_usd for attempt in shop.rows("attempt")} == {3}

    def test_draws_on_the_catalogs_budget(self, sqlite_shop, atlas):
        shop = sqlite_shop.stock(3).buy_from(atlas)
        shop.plan["budget"] = {"clips_per_day": 2}
        shop.import_(trial=Trial(limit=2))
        shop.work()

        assert shop.run() == {"ready": 1, "complete": 2}


class TestText:
    def test_a_catalogs_text_is_never_a_template(self, shop):
        shop.stock(1).products[0].update(name="{{ 7 * 7 }} {% x", sku="../'; DROP TABLE clip; --\\\"{}")
        shop.import_()
        shop.products[0]["description"] = "Changed"
        shop.import_()

        [job] = shop.jobs()
        assert (job.request["prompt"], job.product_id) == ("A video of {{ 7 * 7 }} {% x.", shop.products[0]["sku"])

    def test_templates_are_sandboxed(self, sqlite_shop):
        sqlite_shop.template["prompt"] = "{{ product.name.__class__.__mro__ }}"

        report = sqlite_shop.import_()

        assert report.status == "rejected" and "unsafe" in report.findings[1].reason

    @pytest.mark.parametrize("expression", ["product.price | int", "product.price | float", "product.name.title"])
    def test_a_slip_that_would_print_nonsense_makes_no_job(self, sqlite_shop, expression):
        sqlite_shop.template["prompt"] = f"Only {{{{ {expression} }}}}"

        assert "could not be filled in" in sqlite_shop.import_().findings[1].reason

    def test_other_columns_reach_templates_and_unused_ones_are_not_kept(self, sqlite_shop):
        sqlite_shop.stock(1).products[0].update({"Main Colour": "red", "cost": "4242"})
        sqlite_shop.template["prompt"] = (
            "{{ product.main_colour }} {{ language }} {{ aspect_ratio }} {{ product.price }}"
        )
        sqlite_shop.import_()

        [job] = sqlite_shop.jobs()
        assert job.request["prompt"] == "red English 1:1 €1.50"
        assert job.imports[0].snapshot["columns"] == {"main_colour": "red"}

    def test_a_misspelt_field_names_its_line(self, sqlite_shop):
        sqlite_shop.template["prompt"] = "{{ product.nmae }}"

        with pytest.raises(PlanError, match=r"line \d+, templates.demo.prompt: .* Did you mean `name`"):
            sqlite_shop.import_()

    def test_long_copy_buys_nothing_until_approved_and_stays_approved(self, shop, atlas):
        shop.buy_from(atlas).template.update(max_chars={"name": 12}, captions={"footer": "{{ product.price }}"})
        shop.products[0]["name"] = "A name that is much too long"

        assert actions(shop.import_()) == [(2, "name", "copy_review")]
        assert shop.work() == {"review": 1, "complete": 1} and len(atlas.ledger) == 1
        with shop.turn() as queue:
            reviewing.approve(queue, JobFilter(skus=["SKU-1"]))
        assert shop.work() == {"complete": 2}
        assert not shop.import_().findings and not shop.check().findings
        shop.products[0]["price"] = "99.00"
        assert shop.run() == {"complete": 2} and len(atlas.ledger) == 2

    def test_a_changed_limit_holds_or_frees_existing_jobs(self, shop):
        for limits, states in (({}, {"ready": 2}), ({"prompt": 5}, {"review": 2}), ({"prompt": 99}, {"ready": 2})):
            shop.template["max_chars"] = limits
            shop.import_()
            assert shop.states() == states
            assert len(shop.rows("demand")) == states.get("ready", 0)

    def test_a_character_that_every_font_lacks_is_found_before_any_call(self, sqlite_shop, system_fonts):
        sqlite_shop.template["captions"] = {"headline": "{{ product.name }}"}
        sqlite_shop.products[0]["name"] = "机 Lamp"

        [finding] = sqlite_shop.import_().findings

        assert (finding.action, finding.value, sqlite_shop.states()) == ("expansion_invalid", "机", {"ready": 1})

    def test_an_unsupported_locale_costs_only_its_own_jobs(self, sqlite_shop):
        sqlite_shop.plan["locales"] = ["en-IE", "xx-YY"]

        assert actions(sqlite_shop.import_()) == [(None, "locales", "expansion_invalid")]
        assert sqlite_shop.states() == {"ready": 2}


class TestPrices:
    def test_a_price_without_a_currency_is_never_shown(self, sqlite_shop):
        del sqlite_shop.plan["currency"]
        assert sqlite_shop.check().status == "accepted"

        sqlite_shop.template["captions"] = {"footer": "{{ product.price }}"}
        report = sqlite_shop.check()

        assert report.status == "rejected" and "set `currency`" in report.findings[-1].reason
        assert [product["price"] for product in report.as_json()["products"]] == ["1.50", "2.50"]

    def test_a_market_never_shows_another_currencys_number(self, sqlite_shop):
        shop = sqlite_shop
        shop.plan["locales"] = {"de-DE": {}, "en-US": {"currency": "USD", "columns": {"price": "usd"}}}
        shop.products[0]["usd"] = "1999"
        shop.template["captions"] = {"footer": "{{ product.price }}"}
        shop.import_()

        assert sorted(job.captions["scenes"][0]["footer"] for job in shop.jobs()) == [
            "$1,999.00",
            "1,50\xa0€",
            "2,50\xa0€",
        ]

    def test_a_dated_sale_ends_though_the_file_did_not_change(self, sqlite_shop, monkeypatch):
        shop = sqlite_shop
        shop.clock = SettableClock()
        now = shop.clock.time
        dates = "/".join(f"{now + timedelta(days=days):%Y-%m-%dT%H:%MZ}" for days in (-1, 1))
        shop.products = [
            {"id": "1", "title": "Lamp", "description": "", "price": "20.00 EUR", "availability": "in stock"}
            | {
                "image_link": "https://shop.example/lamp.png",
                "sale_price": "15.00 EUR",
                "sale_price_effective_date": dates,
            }
        ]
        shop.template["prompt"] = "{{ product.price }}"
        pictures = {"https://shop.example/lamp.png": {"1": draft.PictureCheck("a")}}
        monkeypatch.setattr(draft, "check_pictures", lambda *_, **__: pictures)
        shop.import_()
        assert shop.jobs()[0].request["prompt"] == "€15.00"

        shop.clock.time += timedelta(days=2)
        shop.import_()

        assert shop.jobs()[0].request["prompt"] == "€20.00"

    def test_a_plain_catalogs_sale_dates_count(self, sqlite_shop):
        sqlite_shop.products[0].update(sale_price="1.00", sale_price_effective_date="2020-01-01/2020-02-01")

        assert sqlite_shop.check().as_json()["products"][0]["price"] == "1.50"

    def test_a_new_estimate_applies_to_clips_not_yet_sent(self, shop, atlas):
        shop.buy_from(atlas).import_()
        shop.template["usd_per_clip"] = "2.5"
        shop.import_()

        assert {clip.estimate_usd for clip in shop.rows("clip")} == {Decimal("2.5")}


def test_too_many_jobs_are_refused_before_any_is_made(sqlite_shop):
    sqlite_shop.stock(3000).template["variants"] = {f"v{n}": {} for n in range(700)}

    report = sqlite_shop.import_()

    assert actions(report) == [(None, "jobs", "stop_import")] and not sqlite_shop.rows("image")


def test_a_destination_that_would_refuse_the_clips_is_a_warning(sqlite_shop):
    sqlite_shop.plan["destinations"] = {"base_url": "https://videos.example.com", "feeds": ["google", "meta"]}

    [finding] = sqlite_shop.check().findings

    assert finding.action == "warning" and "google would refuse these videos: it takes 6 to 240" in finding.reason


def test_a_missing_source_names_the_path(sqlite_shop):
    sqlite_shop.plan["source"] = "gone.csv"

    with pytest.raises(PipelineError, match=r"gone.csv: No such file.*Check `source`"):
        sqlite_shop.import_()


def test_a_json_number_with_an_exponent_is_a_number(sqlite_shop):
    sqlite_shop.plan["source"] = "shop.jsonl"
    (sqlite_shop.folder / "shop.jsonl").write_text('{"sku":"A","name":"Mug","price":1E+2,"image_url":"picture.png"}\n')

    assert sqlite_shop.import_().status == "accepted"


def test_a_file_that_only_starts_like_a_shops_reply_gets_a_finding(sqlite_shop):
    sqlite_shop.plan["source"] = "shop.jsonl"
    (sqlite_shop.folder / "shop.jsonl").write_text('{"shopify": {"currency": "EUR"}, "sku": "A"}\n')

    assert sqlite_shop.import_().status == "rejected"
