"""`export`, `block` and `verify` on a catalog whose videos are public already, and on one of ten times its size.

Each is the whole command, start-up included, writing a manifest and ten feeds. The videos are files of a few bytes.
`block` takes one product out of the feeds, and is set beside a whole export, which is what it would otherwise cost.
"""

from functools import partial

from benchmarks.harness import published
from benchmarks.harness.catalogs import JOBS_PER_PRODUCT
from benchmarks.harness.lab import require
from benchmarks.harness.processes import run_command
from benchmarks.harness.report import Result, compared, number, print_figures

_MOST_MEGABYTES = 300
_FLAT = 1.5


def measure(lab):
    large = lab.size(20_000, quick=1000)
    shops = {f"{size * JOBS_PER_PRODUCT:,} jobs": _published_shop(lab, size) for size in (large, large // 10)}
    commands = {"`export`": _export, "`block`": _block, "`verify`": _verify}
    contenders = {
        f"{name}, {size}": partial(run, shop) for name, run in commands.items() for size, shop in shops.items()
    }
    found = lab.medians(contenders, rounds=1)
    print_figures("Command", found, wall="wall s", cpu="own CPU s", peak_mb="peak MB")
    many, few = shops
    block, export = found[f"`block`, {many}"], found[f"`export`, {many}"]
    title, peak = f"Taking one product out of the feeds, {many}", block["peak_mb"]
    yield compared(title, "s", block["wall"], export["wall"], "a whole export", at_most=1 / 4)
    yield Result(f"{title}, memory", f"{number(peak)} MB", "", None, f"< {_MOST_MEGABYTES} MB", peak < _MOST_MEGABYTES)
    for name in ("`export`", "`verify`"):
        of_many, of_few = found[f"{name}, {many}"], found[f"{name}, {few}"]
        yield compared(f"{name}, {many}", "s", of_many["wall"], of_few["wall"], few, at_most=11)
        yield compared(f"{name}, {many}, memory", "MB", of_many["peak_mb"], of_few["peak_mb"], few, at_most=_FLAT)


def _published_shop(lab, products):
    shop = published.new_shop(lab, products)
    shop.import_()
    return published.publish(shop)


def _export(shop):
    figures, output = run_command(shop, "export")
    require("`exported` in what `export` printed", "exported" in output, True)
    return figures


def _block(shop):
    before = shop.listed()
    product_id = list(before)[len(before) // 2]
    figures, _ = run_command(shop, "block", product_id, "--reason", "recalled")
    require("products taken out", before.keys() - shop.listed().keys(), {product_id})
    return figures


def _verify(shop):
    figures, output = run_command(shop, "verify")
    require("`verify` finds all whole", ": 0 missing or damaged" in output, True)
    return figures
