"""A job's `shown_price` lists what its video states about the price, the amount to pay first."""

from datetime import datetime

from sqlalchemy import select

from video_pipeline.db import tables
from video_pipeline.db.database import Transaction
from video_pipeline.queue.catalogs import held_import

PRICE_FIELDS = ("price", "regular_price", "currency", "price_varies", "on_sale")
SEPARATOR = " | "
STRUCK = "was "

PriceEnds = dict[tuple[str, str], datetime]
"""By product id and locale, when the price in force stops being true."""


def is_still_true(shown: str | None, in_force: str | None) -> bool:
    """A video may state less than its successor will, such as a sale price without the struck one."""
    return shown is None or f"{in_force}{SEPARATOR}".startswith(f"{shown}{SEPARATOR}")


def amounts_in(shown: str | None) -> list[str]:
    return [part.removeprefix(STRUCK) for part in (shown or "").split(SEPARATOR) if any(map(str.isdigit, part))]


def held_price_ends(tx: Transaction, catalog: str) -> PriceEnds:
    """Those that the catalog's held import found, if it has one."""
    held = held_import(tx, catalog)
    ends = tx.execute(select(tables.price_end).filter_by(import_id=held.id)) if held else ()
    return {(row.product_id, row.locale): row.ends_at for row in ends}
