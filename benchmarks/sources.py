"""The whole `import` command for one table of products, from each kind of source, each into an empty ledger.

A product has one job here, so that reading is as large a part of the time as it can be. Shopify's time for the bulk
query is left out. An upstream asset, a pandas table, is set beside the CSV in Dagster's `import` job.
"""

import json
import sqlite3
import time
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from xml.sax.saxutils import escape

import dagster as dg
import pandas
import pyarrow
import pyarrow.parquet
import yaml

from benchmarks.harness import catalogs
from benchmarks.harness.lab import require
from benchmarks.harness.meters import peak_megabytes
from benchmarks.harness.processes import Child, run_command
from benchmarks.harness.report import compared, print_figures
from video_pipeline.clock import Clock
from video_pipeline.definitions import build_definitions
from video_pipeline_tests.simulator.server import Response, Server
from video_pipeline_tests.simulator.shopify import Product, ShopifySimulator, Variant

_MOST_BESIDE_CSV = 1.5


def measure(lab):
    products = lab.size(100_000, quick=2000)
    for writers, run in (_FOR_THE_COMMAND, _command), (_FOR_DAGSTER, _dagster_job):
        found = lab.medians({name: partial(_run, lab, products, writers[name], run) for name in writers}, rounds=1)
        print_figures(f"{products:,} products", found, wall="wall s", cpu="CPU s", peak_mb="peak MB")
        (baseline, csv), *others = found.items()
        for name, figures in others:
            for key, unit in ("wall", "s"), ("peak_mb", "MB"):
                yield compared(f"Import from {name}", unit, figures[key], csv[key], baseline, at_most=_MOST_BESIDE_CSV)


def _run(lab, products, write, run):
    with lab.shop() as shop, ExitStack() as servers:
        catalogs.fill(shop, products).plan.update(locales=["en-IE"], aspect_ratios=["1:1"])
        del shop.template["variants"]["hook-b"]
        shop.save()
        shop.servers = servers
        shop.plan["source"] = write(shop)
        shop.plan_file.write_text(yaml.safe_dump(shop.plan))
        figures = run(shop)
        require("jobs", shop.states(), {"ready": products})
    return figures


def _command(shop):
    return run_command(shop, "import", shop.plan_file)[0]


def _dagster_job(shop):
    run_command(shop, "db", "upgrade")
    return Child(shop.folder, shop.env, f"{__name__}:import_in_dagster").result()


def import_in_dagster():
    began = time.perf_counter()
    upstream = dg.AssetSpec("products").with_io_manager_key("warehouse")
    own = dg.Definitions([upstream], resources={"warehouse": dg.FilesystemIOManager(base_dir=str(Path.cwd()))})
    job = dg.Definitions.merge(own, build_definitions(Path("shop.yaml"))).resolve_job_def("shop_import")
    with dg.instance_for_test(overrides={"telemetry": {"enabled": False}}) as instance:
        job.execute_in_process(instance=instance)
    return {"wall": time.perf_counter() - began, "cpu": time.process_time(), "peak_mb": peak_megabytes()}


def _json_lines(shop):
    (shop.folder / "shop.jsonl").write_text("".join(json.dumps(product) + "\n" for product in shop.products))
    return "shop.jsonl"


def _parquet(shop):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(shop.products), shop.folder / "shop.parquet")
    return "shop.parquet"


def _xml(shop):
    """With the plain layout's names, since only that layout may name pictures by their paths."""
    items = ("".join(f"<g:{name}>{escape(cell)}</g:{name}>" for name, cell in each.items()) for each in shop.products)
    channel = "".join(f"<item>{item}</item>\n" for item in items)
    feed = f'<rss xmlns:g="http://base.google.com/ns/1.0"><channel>{channel}</channel></rss>'
    (shop.folder / "shop.xml").write_text(feed)
    return "shop.xml"


def _query(shop):
    columns, file = list(shop.products[0]), shop.folder / "warehouse.db"
    with closing(sqlite3.connect(file)) as warehouse, warehouse:
        warehouse.execute(f"CREATE TABLE products ({', '.join(columns)})")
        warehouse.executemany(f"INSERT INTO products VALUES (:{', :'.join(columns)})", shop.products)
    shop.env["WAREHOUSE_URL"] = f"sqlite:///{file}"
    return {"query": "SELECT * FROM products", "url_from": "WAREHOUSE_URL"}


def _asset(shop):
    pandas.DataFrame(shop.products).to_pickle(shop.folder / "products")
    return {"asset": "products"}


def _shopify(shop):
    pictures = shop.servers.enter_context(
        Server(lambda call: Response(200, (shop.folder / call.path[1:]).read_bytes()))
    )
    simulator = shop.servers.enter_context(_ShopWithReplyReady(Clock()))
    for number, row in enumerate(shop.products, 1):
        picture, variant = f"{pictures.url}/{row['image_url']}", Variant(number, row["sku"], row["price"])
        simulator.products.append(Product(number, row["sku"].lower(), row["name"], [picture], [variant]))
    simulator.prepare_reply()
    shop.env |= simulator.env
    shop.plan["locales"] = {"en-IE": {"market": "primary"}}
    return "shopify://my-shop"


class _ShopWithReplyReady(ShopifySimulator):
    def prepare_reply(self):
        self.bulk_seconds, self._started = 0, super()._bulkOperationRunQuery("{ products }")
        self._reply_lines = "".join(json.dumps(line) + "\n" for line in self.bulk_results[0][1]).encode()

    def _bulkOperationRunQuery(self, query):
        return self._started

    def _answer(self, request):
        return Response(200, self._reply_lines) if request.path.startswith("/bulk/") else super()._answer(request)


def _csv(shop):
    return shop.plan["source"]


_FOR_THE_COMMAND = {
    "CSV": _csv,
    "JSON Lines": _json_lines,
    "Parquet": _parquet,
    "XML": _xml,
    "a SQL query": _query,
    "Shopify's API": _shopify,
}
_FOR_DAGSTER = {"CSV in Dagster": _csv, "an upstream asset": _asset}
