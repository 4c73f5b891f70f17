"""One Meta catalog serves every market, and none may be shown another's price."""

import csv
import io
import json
import random

import pytest

from video_pipeline.delivery.feeds import build_feed, feed_header
from video_pipeline.delivery.listing import Creative
from video_pipeline.plan.audiences import audiences
from video_pipeline.plan.model import Destinations, Plan, VideoChoice
from video_pipeline_tests.delivery.published import BASE_URL, export, rows_of
from video_pipeline_tests.delivery.test_feeds import link


def plan_for(locales):
    return Plan(catalog="shop", source="shop.csv", locales=locales, aspect_ratios=["9:16"], templates={"demo": {}})


@pytest.mark.parametrize(
    ("locales", "overrides"),
    [
        (["de-DE"], {"de-DE": None}),
        (["en-IE", "de-DE"], {"en-IE": None, "country-en-IE": "IE", "country-de-DE": "DE"}),
        (["de-CH", "fr-CH"], {"de-CH": None, "country-de-CH": "CH", "language-country-fr-CH": "fr_XX|CH"}),
        (["en", "sv", "es-419"], {"en": None, "language-sv": "sv_SE", "language-es-419": "es_XX"}),
        (["en-HK", "zh-HK"], {"en-HK": None, "country-en-HK": "HK", "language-country-zh-HK": "zh_TW|HK"}),
    ],
)
def test_a_catalog_has_one_plain_feed_and_overrides_for_the_rest(locales, overrides):
    assert {audience.name: audience.override for audience in audiences(plan_for(locales), "meta")} == overrides
    assert [audience.name for audience in audiences(plan_for(locales), "google")] == locales


def videos_by_override(plan, links):
    """As Meta reads the feeds of a catalog with one item. The plain feed is under None."""
    found, plan = {}, plan.model_copy(update={"destinations": Destinations(feeds=["meta"])})
    for audience in audiences(plan, "meta"):
        feed = build_feed(plan, "meta", VideoChoice(), audience, links).content
        for row in csv.DictReader(io.StringIO((feed_header(plan, "meta", audience) + feed).decode())):
            assert row.get("override") not in found
            found[row.get("override")] = row.get("video[0].url") or json.loads(row["video"])[0]["url"]
    return found


def test_whichever_videos_are_missing_no_viewer_sees_another_countrys_price():
    chance, prices_seen = random.Random(7), 0
    for _ in range(100):
        locales = chance.sample(
            ["en-IE", "en-GB", "de-DE", "de-CH", "fr-CH", "fr-FR", "de", "fr"], chance.randint(2, 5)
        )
        videos = {
            code: link(shown_price=chance.choice([None, "9", "9"]))[1]._replace(
                creative=Creative("P", "demo", "default", code, "9:16")
            )
            for code in chance.sample(locales, chance.randint(1, len(locales)))
        }
        found = videos_by_override(plan_for(locales), list(videos.items()))
        for language in ("en_XX", "de_DE", "fr_XX"):
            for country in ("IE", "GB", "DE", "CH", "FR", "US"):
                precedence = (f"{language}|{country}", language, country, None)
                shown = next((found[override] for override in precedence if override in found), None)
                if shown and videos[shown].shown_price:
                    assert shown.endswith(country)
                    prices_seen += 1
    assert prices_seen > 100


def test_the_plans_first_locale_gets_the_plain_feed_and_each_country_its_prices(sqlite_shop, atlas):
    shop = sqlite_shop.stock(1).buy_from(atlas)
    shop.plan.update(locales=["it-IT", "de-DE"], destinations={"base_url": BASE_URL, "feeds": ["meta"]})
    shop.plan["templates"]["priced"] = shop.template | {"prompt": "Only {{ product.price }}"}
    shop.run()
    shop.pipeline.store.create("public/shop/feeds/meta-de-DE.csv", b"the plain feed of an earlier version")

    export(shop)

    names = ["meta-country-de-DE.csv", "meta-country-it-IT.csv", "meta-it-IT.csv"]
    assert sorted(shop.pipeline.store.keys("public/shop/feeds")) == [f"public/shop/feeds/{name}" for name in names]
    urls = {(row["locale"], row["template"]): row["url"] for row in rows_of(shop, "public/shop/manifest.csv")}
    [german], _, [plain] = (rows_of(shop, f"public/shop/feeds/{name}") for name in names)
    assert list(plain.values()) == ["SKU-1", urls["it-IT", "demo"], "demo_default_1x1", "", ""]
    assert (german["id"], german["override"]) == ("SKU-1", "DE")
    assert json.loads(german["video"]) == [
        {"url": urls["de-DE", name], "tag": [f"{name}_default_1x1"]} for name in ("demo", "priced")
    ]


def test_check_warns_of_a_locale_whose_prices_meta_cannot_confine(sqlite_shop):
    sqlite_shop.plan.update(locales=["en-IE", "de"], destinations={"base_url": BASE_URL, "feeds": ["meta"]})

    [finding] = [found for found in sqlite_shop.check().findings if found.field != "name"]

    assert (finding.value, finding.action) == ("de", "warning")
