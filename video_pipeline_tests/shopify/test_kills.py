import random
import signal
import subprocess
import sys
from datetime import UTC, datetime
from os import environ

import pytest

from video_pipeline.delivery.shop_uploads import deliver
from video_pipeline_tests.simulator.shopify import Product, Variant

# Its clock starts at the test's, and runs fast.
DELIVER = """
import sys, time
from datetime import UTC, datetime
from video_pipeline.clock import Clock
from video_pipeline.delivery.shop_uploads import deliver
from video_pipeline.pipeline import Pipeline
from video_pipeline.settings import Settings

class Hurried(Clock):
    at = float(sys.argv[1])
    def now(self, database_time): return datetime.fromtimestamp(self.at, UTC)
    def seconds(self): return self.at
    def sleep(self, seconds): self.at += seconds

deliver(Pipeline.open(Settings.load(), clock=Hurried()), "shop")
"""


@pytest.mark.parametrize("kills", [2, pytest.param(20, marks=pytest.mark.e2e)])
def test_after_kills_and_lost_replies_each_product_has_one_video(shopify, kills):
    shop, library, chance = shopify.shop, shopify.library, random.Random(kills)
    picture = shopify.products[0].pictures[:1]
    shopify.products = [Product(n, f"p{n}", f"P {n}", picture, [Variant(n, None, "9.00")]) for n in range(2 * kills)]
    del shop.template["captions"]
    shop.plan["destinations"]["shopify"] = {}
    shop.plan["holds"] = {"replaced_clips": 1000}
    library.processing_seconds, library.failures = 0, 2
    shopify.world.publish()

    def trouble_for(name):
        nonlocal calls_left
        calls_left -= 1
        if calls_left == 0:
            process.kill()
        return chance.choice(["lost", "outage", *[None] * 8])

    shopify.trouble_for = trouble_for
    for number in range(kills):
        if number == kills // 2:
            shop.template["prompt"] = "Another video of {{ product.name }}."
            calls_left = -1
            shopify.world.publish()
        calls_left = chance.randint(1, 7) if kills == 2 else chance.randint(1, 30)
        command = [sys.executable, "-c", DELIVER, str(shopify.clock.seconds())]
        process = subprocess.Popen(command, env=environ | shop.env)
        assert process.wait(120) == -signal.SIGKILL
        shopify.clock.time = datetime.fromtimestamp(shopify.clock.seconds() + 600, UTC)
    for _ in range(4):
        shopify.clock.sleep(86400)
        deliver(shop.pipeline, "shop")

    cuts = {int(job.product_id[1:]): [job.sha256] for job in shop.jobs() if job.cut == "page"}
    assert {number: [file.sha256 for file in files] for number, files in library.on_pages().items()} == cuts
    assert len(library.stored) == len(cuts) == 2 * kills
