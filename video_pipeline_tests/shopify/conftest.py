import pytest

from video_pipeline_tests.simulator.server import Response, Server
from video_pipeline_tests.simulator.shopify import Product, ShopifySimulator, Variant


@pytest.fixture
def shopify(sqlite_world, monkeypatch):
    """A simulated shop with three markets, and a plan that reads it. Its `shop` is ours."""
    shop = sqlite_world.open_shop(4, captions={"headline": "{{ product.name }}", "footer": "{{ product.price }}"})
    cdn = Server(lambda request: Response(200, (shop.folder / request.path[1:]).read_bytes()))
    with cdn, ShopifySimulator(sqlite_world.clock) as simulator:
        first, second, third, fourth = (f"{cdn.url}/{number}.png?v=1" for number in range(4))
        mugs = [
            Variant(11, "MUG-S", "12.00", prices={"DE": ("13.00", "EUR"), "GB": ("11.00", "GBP")}),
            Variant(12, "MUG-L", "15.00", prices={"DE": ("16.00", "EUR"), "GB": ("14.00", "GBP")}),
            Variant(13, "MUG-RED", "9.00", picture=1, prices={"GB": ("8.00", "GBP")}),
            Variant(14, "MUG-XS", "5.00", in_stock=False, prices={"GB": ("4.00", "GBP")}),
        ]
        simulator.products = [
            Product(1, "mug", "Mug", [first, second], mugs, tags=["spring"], titles={"de": "Becher"}),
            Product(2, "lamp", "Lamp", [third], [Variant(21, None, "80.00", "99.00")], not_offered_in=("GB",)),
            Product(3, "rug", "Rug", [fourth], [Variant(31, "RUG", "50.00")], status="UNLISTED"),
        ]
        shop.plan.update(source="shopify://my-shop", locales={"en-IE": {"market": "primary"}})
        shop.plan["destinations"]["feeds"] = {"meta": {"id": "sku"}}
        shop.env |= simulator.env
        for name, value in simulator.env.items():
            monkeypatch.setenv(name, value)
        simulator.shop, simulator.world = shop, sqlite_world
        yield simulator


@pytest.fixture
def pages(shopify):
    """Its videos are the provider's files, as rendering would take most of the time."""
    del shopify.shop.template["captions"]
    shopify.shop.plan["destinations"]["shopify"] = {}
    shopify.shop.plan["holds"] = {"vanished_percent": 100}
    return shopify
