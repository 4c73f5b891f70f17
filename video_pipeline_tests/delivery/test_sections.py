"""An export of the changes alone leaves just what a whole one would."""

import random
from dataclasses import replace
from unittest import mock

import pytest

from video_pipeline.delivery import export, sections
from video_pipeline.delivery.export import export_catalog
from video_pipeline.operations import blocking, reviewing
from video_pipeline.operations.job_filter import JobFilter
from video_pipeline.queue.turn import turn
from video_pipeline_tests.delivery.published import public_files


@pytest.fixture
def shop(sqlite_world, monkeypatch, quick_ads):
    monkeypatch.setattr(sections, "_PRODUCTS_PER_SECTION", 2)
    monkeypatch.setattr(export, "_SECTIONS_PER_QUERY", 3)
    shop = sqlite_world.open_shop(7, captions={"headline": "{{ product.name }}", "footer": "{{ product.price }}"})
    shop.template["prompt"] = "A video."
    shop.plan["destinations"] |= {"feeds": ["meta", "tiktok"], "pages": {}}
    # These two have the same video, in different sections.
    shop.products[6] = shop.products[0] | {"sku": "SKU-7"}
    sqlite_world.publish()
    return shop


def sections_written(shop):
    with mock.patch.object(export, "Section", wraps=export.Section) as written:
        quick = export_catalog(shop.pipeline, "shop", only_changes=True)
    files, layout = public_files(shop), {key: shop.pipeline.store.read(key) for key in RECORDS}
    assert (replace(quick, copied=0, removed=0), files) == (export_catalog(shop.pipeline, "shop"), public_files(shop))
    # So that the next one builds on this one, and not on the whole one.
    for key, content in layout.items():
        shop.pipeline.store.replace(key, content)
    return written.call_count


RECORDS = ("videos/shop/layout.json", "videos/shop/last-export.json")


def test_after_any_changes(sqlite_world, shop):
    chance, written = random.Random(3), []

    def act(action, *arguments, **options):
        with turn(shop.pipeline.database, "a test") as queue:
            action(queue, *arguments, **options)

    for step in range(30):
        product = chance.choice(shop.products)
        match step % 6:
            case 0:
                product["name"] += "!"
            case 1:
                product["price"] = f"{step}.00"
            case 2:
                is_blocked = any(job.blocks for job in shop.jobs() if job.product_id == product["sku"])
                act(blocking.unblock, [product["sku"]]) if is_blocked else act(blocking.block, [product["sku"]], "no")
            case 3:
                shop.products.remove(product)
                shop.products.append(product | {"sku": f"{chance.choice('AZ')}-{step}"})
            case 4:
                act(reviewing.reject, JobFilter(skus=[product["sku"]]), "dull", new_take=True)
            case 5:
                ends = sqlite_world.clock.time.replace(hour=23).isoformat()
                product |= {"sale_price": "0.50", "sale_price_effective_date": f"2029-01-01/{ends}"}
        shop.import_()
        written.append(sections_written(shop))
        sqlite_world.work()
        sqlite_world.clock.sleep(3600)
        written.append(sections_written(shop))

    assert sum(written) < 2 * len(written)


def test_a_file_that_someone_changed_is_written_whole(shop):
    assert sections_written(shop) == 0
    shop.pipeline.store.replace("public/shop/feeds/meta-en-IE.csv", b"id\r\n")

    assert sections_written(shop) == 4
