"""`export`, `block` and `verify` on a catalog whose videos are public already, and on one of ten times its size.

Each is the whole command, start-up included, writing a manifest and ten feeds. The videos are files of a few bytes.
`block` takes one product out of the feeds, and is set beside a whole export, which is what it would otherwise cost.
"""

from functools import partial
from hashlib import sha256

from sqlalchemy import select

from benchmarks.harness import catalogs
from benchmarks.harness.aging import age
from benchmarks.harness.catalogs import JOBS_PER_PRODUCT
from benchmarks.harness.lab import require
from benchmarks.harness.processes import run_command
from benchmarks.harness.report import Result, compared, number, print_figures
from video_pipeline.db import tables
from video_pipeline.db.bulk import update_many
from video_pipeline.storage.keys import public_video_key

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
    shop = catalogs.fill(lab.cleanup.enter_context(lab.shop()), products)
    shop.plan["destinations"] = {"base_url": "https://videos.example.com", "feeds": ["google", "meta", "tiktok"]}
    shop.import_()
    age(shop.pipeline.database)
    _store_tiny_files(shop)
    run_command(shop, "export")
    return shop


def _store_tiny_files(shop):
    """Written directly, since syncing each would take minutes."""
    root = shop.folder / "home" / "objects"
    for folder in ("clips", "videos", "public/shop/videos"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    for table in (tables.clip, tables.video_job):
        with shop.pipeline.database.write() as tx:
            rows = tx.execute(select(table.c.id, table.c.object_key).where(table.c.object_key.is_not(None))).all()
            checksums = {key: sha256(key.encode()).hexdigest() for _, key in rows}
            update_many(tx, table, [{"id": row_id, "sha256": checksums[key]} for row_id, key in rows])
        for key, checksum in checksums.items():
            (root / key).write_text(key)
            if table is tables.video_job:
                (root / public_video_key("public", "shop", checksum)).hardlink_to(root / key)
    shop.pipeline.database.analyze(tables.clip, tables.video_job)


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
