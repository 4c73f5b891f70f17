"""A night on which 1% of the prices change, in a published shop that Dagster follows: its first, and after 60 such.

Two such shops take turns. Each night changes other products. `import`, `status` and `export` are whole commands, and
`import` includes taking the old prices out of the feeds. The sensor's tick swaps that night's partitions, in Dagster's
SQLite storage. Bulk SQL stands in for the renders, no run is launched, and nothing is pruned.
"""

import time
from decimal import Decimal

import dagster as dg

from benchmarks.harness import published
from benchmarks.harness.catalogs import JOBS_PER_PRODUCT
from benchmarks.harness.lab import require
from benchmarks.harness.processes import run_command
from benchmarks.harness.report import compared, print_figures
from video_pipeline.delivery.export import export_catalog
from video_pipeline_tests.defs.location import NAMES, VIDEO, Location

_HEADINGS = {"import": "`import`", "tick": "The sensor's tick", "status": "`status`", "export": "`export`"}


def measure(lab):
    products, nights = lab.size((20_000, 60), quick=(1000, 3))
    new, old = _Nights(lab, products), _Nights(lab, products)
    for _ in range(nights):
        old.pass_one()
    export_catalog(old.shop.pipeline, "shop")
    later = f"after {nights} nights"
    found = lab.medians({"at first": new.time_one, later: old.time_one}, rounds=3)
    size = f"{products * JOBS_PER_PRODUCT:,} jobs"
    print_figures(f"{size}, wall s", found, **_HEADINGS)
    first = found["at first"]
    title = f"Import with 1% changed and its withdrawals, {size}"
    yield compared(title, "s", first["import"], new.first_import_seconds, "first night", at_most=1 / 3)
    for step, name in _HEADINGS.items():
        yield compared(f"{name} {later}, {size}", "s", found[later][step], first[step], "at first", at_most=1.2)


class _Nights:
    def __init__(self, lab, products):
        self.shop, self._night = published.new_shop(lab, products), 0
        self.first_import_seconds = self._time("import", self.shop.plan_file)
        instance = dg.instance_for_test(overrides={"telemetry": {"enabled": False}})
        self._location = Location(self.shop, lab.cleanup.enter_context(instance))
        self._definitions = self._location.definitions
        while self._partitions() < products * JOBS_PER_PRODUCT:
            self._location.tick(self._definitions)
        # With no video in its log, the sensor would take the asset for wiped.
        key = self._location.instance.get_dynamic_partitions(NAMES.partitions_name)[0]
        self._location.instance.report_runless_asset_event(dg.AssetMaterialization(VIDEO, partition=key))
        published.publish(self.shop)

    def pass_one(self):
        self._change_prices()
        self.shop.import_()
        self._location.tick(self._definitions)
        published.finish_renders(self.shop)

    def time_one(self):
        changed = self._change_prices()
        seconds = {"import": self._time("import", self.shop.plan_file)}
        require("old prices in the feeds", changed & self.shop.listed().keys(), set())
        began = time.perf_counter()
        self._location.tick(self._definitions)
        seconds["tick"] = time.perf_counter() - began
        require("partitions", self._partitions(), len(self.shop.products) * JOBS_PER_PRODUCT)
        require("any renders", published.finish_renders(self.shop) > 0, True)
        return seconds | {"status": self._time("status"), "export": self._time("export")}

    def _change_prices(self):
        changed = self.shop.products[self._night % 100 :: 100]
        for product in changed:
            product["price"] = str(Decimal(product["price"]) + 1)
        self._night += 1
        self.shop.save()
        return {product["sku"] for product in changed}

    def _partitions(self):
        return len(self._location.instance.get_dynamic_partitions(NAMES.partitions_name))

    def _time(self, *arguments):
        return run_command(self.shop, *arguments)[0]["wall"]
