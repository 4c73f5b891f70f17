"""Copies every table of a ledger into an empty Postgres database, and reads it back to compare."""

from collections.abc import Iterator
from hashlib import sha256
from typing import Any

from sqlalchemy import JSON, Table, select, text
from sqlalchemy.exc import DBAPIError

from video_pipeline.batching import batched
from video_pipeline.db import schema, tables
from video_pipeline.db.bulk import insert_many
from video_pipeline.db.database import Database, Transaction
from video_pipeline.errors import PipelineError
from video_pipeline.hashing import canonical_json
from video_pipeline.masking import masked_detail

_ROWS_AT_ONCE = 5000
_CONTINUE_NUMBERING = "SELECT setval(pg_get_serial_sequence('{0}', '{1}'), max({1})) FROM {0}"


def copy_ledger(source: Database, target: Transaction) -> int:
    """Returns the number of rows. The caller commits."""
    try:
        schema.upgrade_in(target)
        target.execute(tables.ledger.delete())
        with source.read() as tx:
            rows = sum(_copy_table(table, tx, target) for table in tables.metadata.sorted_tables)
        target.execute(tables.ledger.update().values(moved_to=None))
        target.execute(text("ANALYZE " + ", ".join(tables.metadata.tables)))
    except DBAPIError as error:
        raise PipelineError(f"the copy failed: {masked_detail(error.orig)}") from None
    return rows


def _copy_table(table: Table, source: Transaction, target: Transaction) -> int:
    rows = checksum = 0
    for batch in batched(_rows_of(table, source, in_order=True), _ROWS_AT_ONCE):
        insert_many(target, table, batch, may_copy=True)
        rows, checksum = rows + len(batch), checksum + sum(map(_checksum, batch))
    if sum(map(_checksum, _rows_of(table, target))) != checksum:
        raise PipelineError(f"the copy of the table {table.name} differs from the original")
    if (numbered := table.autoincrement_column) is not None:
        target.execute(text(_CONTINUE_NUMBERING.format(table.name, numbered.name)))
    return rows


def _rows_of(table: Table, tx: Transaction, *, in_order: bool = False) -> Iterator[dict[str, Any]]:
    """JSON comes as text. The order matters where a row refers to an earlier one."""
    json_columns = [column.name for column in table.c if isinstance(column.type, JSON)]
    everything = select(table).order_by(*table.primary_key if in_order else ())
    for row in tx.execute(everything.execution_options(yield_per=_ROWS_AT_ONCE)):
        cells = row._asdict()
        yield cells | {name: canonical_json(cells[name]) for name in json_columns if cells[name] is not None}


def _checksum(row: dict[str, Any]) -> int:
    """Summed over the rows, it does not depend on their order, which the two databases see differently."""
    cells = [cell + 0.0 if isinstance(cell, float) else cell for cell in row.values()]  # -0.0 becomes 0.0
    return int.from_bytes(sha256(repr(cells).encode()).digest())
