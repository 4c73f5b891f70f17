"""Reading commands on a large ledger beside a small one. Most jobs are complete, with their attempts and history.

A command's time is the whole process's. The review page's is the first request for its data to a fresh server,
and its CPU the server's from start to stop.
"""

import re
import time
from functools import partial

import requests

from benchmarks.harness.aging import age
from benchmarks.harness.catalogs import JOBS_PER_PRODUCT
from benchmarks.harness.lab import require
from benchmarks.harness.processes import run_command, start_command
from benchmarks.harness.report import Result, compared, print_figures
from benchmarks.importing import imported_shop, large_size
from video_pipeline_tests.support.processes import wait_until

_FEW_PRODUCTS = 9
_HEAVY = ("dagster", "pandas")
_SKU = "SKU-000005"


def measure(lab):
    shops = {
        f"{products * JOBS_PER_PRODUCT:,} jobs": imported_shop(lab, products)
        for products in (large_size(lab), _FEW_PRODUCTS)
    }
    for shop in shops.values():
        age(shop.pipeline.database)
    commands = {
        "`--help`": partial(_command, ["--help"], "Usage"),
        "`status`": partial(_command, ["status"], "complete"),
        "`show`": partial(_command, ["show", _SKU], _SKU),
        "Review page": _review_page,
    }
    contenders = {
        f"{name}, {size}": partial(run, shop) for name, run in commands.items() for size, shop in shops.items()
    }
    found = lab.medians(contenders, rounds=5)
    print_figures("Command", found, wall="wall s", cpu="own CPU s", peak_mb="peak MB")
    many, few = shops
    for name in commands:
        walls = (found[f"{name}, {size}"]["wall"] for size in shops)
        yield compared(f"{name}, {many}", "s", *walls, few, at_most=3)
    loaded = [f"{module} by {name}" for name in commands for module in _HEAVY if found[f"{name}, {many}"][module]]
    yield Result("Dagster or pandas imported by these", ", ".join(loaded) or "neither", "", None, "neither", not loaded)


def _command(arguments, expected, shop):
    figures, output = run_command(shop, *arguments)
    require(f"`{expected}` in what `{arguments[0]}` printed", expected in output, True)
    return figures


def _review_page(shop):
    with start_command(shop, "review", "--port", 0) as server, requests.Session() as browser:
        browser.trust_env = False
        link = wait_until(lambda: re.search(r"(http://\S+/)\?token=\S+\s", server.output))
        browser.get(link[0].strip(), timeout=60).raise_for_status()
        began = time.perf_counter()
        reply = browser.get(f"{link[1]}api/backlog", timeout=600)
        wall = time.perf_counter() - began
        reply.raise_for_status()
        require("clips on the review page", bool(reply.json()["items"]), True)
        server.process.terminate()
        return {"wall": wall, **server.result()}
