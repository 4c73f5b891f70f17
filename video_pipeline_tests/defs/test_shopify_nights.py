import csv
import io

import pytest

from video_pipeline.clock import Clock
from video_pipeline_tests.simulator.server import Response, Server
from video_pipeline_tests.simulator.shopify import Product, ShopifySimulator, Variant


def feed(shop, name):
    rows = csv.reader(io.StringIO(shop.pipeline.store.read(f"public/shop/feeds/{name}.csv").decode()))
    return {row[0]: row[1:] for row in list(rows)[1:]}


def night(dagster):
    results = dagster.follow("shop_nightly_import")
    dagster.settle()
    results += [*dagster.follow("shop_feed_sensor"), *dagster.follow("shop_delivery_sensor")]
    assert all(result.success for result in (*results, *dagster.results))


@pytest.mark.parametrize("draws_ads", [False, pytest.param(True, marks=pytest.mark.e2e)])
def test_from_credentials_alone_to_feeds_and_product_pages(dagster, atlas, monkeypatch, request, draws_ads):
    if not draws_ads:
        request.getfixturevalue("quick_ads")
    shop = dagster.shop
    shop.draw("second.png", "orange")
    cdn = Server(lambda request: Response(200, (shop.folder / request.path[1:]).read_bytes()))
    with cdn, ShopifySimulator(Clock()) as shopify:
        for name, value in shopify.env.items():
            monkeypatch.setenv(name, value)
        shopify.bulk_seconds = shopify.library.processing_seconds = 0
        mug = Variant(11, "MUG", "12.00", prices={"DE": ("13.00", "EUR"), "GB": ("11.00", "GBP")})
        lamp = Variant(21, "LAMP", "80.00", prices={"GB": ("70.00", "GBP")})
        shopify.products = [
            Product(1, "mug", "Mug", [f"{cdn.url}/picture.png"], [mug], titles={"de": "Becher"}),
            Product(2, "lamp", "Lamp", [f"{cdn.url}/second.png"], [lamp]),
        ]
        shop.template["captions"] = {"headline": "{{ product.name }}", "footer": "{{ product.price }}"}
        shop.plan |= {"source": "shopify://my-shop", "schedule": "0 2 * * *", "locales": ["de-DE", "en-GB"]}
        feeds = {"meta": {"id": "channel_app"}}
        shop.plan["destinations"] = {"base_url": "https://videos.example.com", "feeds": feeds, "shopify": {}}

        night(dagster)
        german, british, pages = (
            feed(shop, "meta-country-de-DE"),
            feed(shop, "meta-country-en-GB"),
            shopify.library.on_pages(),
        )
        assert set(german) == set(british) == {"11", "21"} and set(pages) == {1, 2}
        assert {row["shown_price"] for row in shop.manifest()} == {"13,00\xa0€", "80,00\xa0€", "£11.00", "£70.00"}
        assert dagster.latest("product_pages")["shown"] == 2 and dagster.colours() == ["green"] * 6

        mug.prices["GB"] = ("9.00", "GBP")
        night(dagster)
        assert feed(shop, "meta-country-de-DE") == german and feed(shop, "meta-country-en-GB")["11"] != british["11"]
        assert shopify.library.on_pages() == pages and shopify.library.created == len(atlas.ledger) == 2

        assert dagster.operate("block", ids=["MUG"], reason="recalled").success
        assert set(feed(shop, "meta-country-de-DE")) == set(feed(shop, "meta-country-en-GB")) == {"21"}
        assert set(shopify.library.on_pages()) == {2}
        assert not shop.pipeline.store.exists("public/shop/page-videos/mug.mp4")
