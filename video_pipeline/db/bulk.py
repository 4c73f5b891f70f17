"""Many rows in one statement, by each database's fastest road."""

import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

from sqlalchemy import (
    JSON,
    BindParameter,
    Boolean,
    ColumnElement,
    Dialect,
    Integer,
    Table,
    TextClause,
    TypeDecorator,
    bindparam,
    literal_column,
    text,
)
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.types import UserDefinedType

from video_pipeline.db.database import Transaction
from video_pipeline.hashing import canonical_json

_FEWEST_ROWS_TO_COPY = 100


class _Values(UserDefinedType[Any]):
    """Untyped in SQL: cast from text, Postgres would parse the array again for every row."""

    cache_ok = True

    def bind_processor(self, dialect: Dialect) -> Callable[[Any], str]:
        return (lambda values: json.dumps(list(values))) if dialect.name == "sqlite" else _array_literal


def _array_literal(values: Iterable[int | str]) -> str:
    # Written here because psycopg takes many times longer over a large list.
    return "{" + ",".join([str(value) if isinstance(value, int) else _quoted(value) for value in values]) + "}"


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


class _Among(FunctionElement[bool]):
    type = Boolean()
    inherit_cache = True
    _is_implicitly_boolean = True


@compiles(_Among, "sqlite")
def _among_on_sqlite(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, values = (compiler.process(part, **options) for part in element.clauses)
    return f"{column} IN (SELECT value FROM json_each({values}))"


@compiles(_Among, "postgresql")
def _among_on_postgres(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, values = (compiler.process(part, **options) for part in element.clauses)
    item_type = next(iter(element.clauses)).type.compile(compiler.dialect)
    return f"{column} = ANY(CAST({values} AS {item_type}[]))"


def among(column: Any, values: Collection[int] | Collection[str] | str) -> ColumnElement[bool]:
    """`column IN values` with one parameter for any number of values. A string names that parameter."""
    bound: BindParameter[Any] = (
        bindparam(values, type_=_Values) if isinstance(values, str) else bindparam(None, values, type_=_Values)
    )
    return _Among(column, bound)


def unindexed(column: ColumnElement[Any]) -> ColumnElement[Any]:
    """The same value, in a form that keeps both planners off the column's index when another one is far narrower."""
    return column + literal_column("0" if isinstance(column.type, Integer) else "''")


def insert_many(tx: Transaction, table: Table, records: Sequence[Mapping[str, Any]], *, may_copy: bool = False) -> None:
    """All records name the same columns in the same order. A JSON column takes a value, or JSON as text or bytes.

    Postgres's COPY is faster, but no timeout ends one whose sender has frozen, so a worker must not use it.
    """
    if not records:
        return
    dialect, names = tx.connection.dialect, list(records[0])
    columns = ", ".join(f'"{name}"' for name in names)
    rows = _for_driver(dialect, table, names, (record.values() for record in records))
    if dialect.name == "postgresql" and not (may_copy and len(records) >= _FEWEST_ROWS_TO_COPY):
        values = ", ".join(_from_json(dialect, table, names).values())
        insert = f"INSERT INTO {table.name} ({columns}) SELECT {values} FROM jsonb_array_elements(%s::jsonb) AS new"
        tx.connection.exec_driver_sql(insert, (json.dumps(list(rows), default=str),))
        return
    cursor: Any = tx.connection.connection.cursor()
    try:
        if dialect.name == "sqlite":
            cursor.executemany(f"INSERT INTO {table.name} ({columns}) VALUES ({','.join('?' * len(names))})", rows)
        else:
            with cursor.copy(f"COPY {table.name} ({columns}) FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
    except dialect.loaded_dbapi.Error as error:
        raise DBAPIError.instance(table.name, None, error, dialect.loaded_dbapi.Error, dialect=dialect) from error
    finally:
        cursor.close()


def update_many(tx: Transaction, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Each row holds the primary key and the same columns to set."""
    if not rows:
        return
    dialect = tx.connection.dialect
    keys = [column.name for column in table.primary_key]
    names = [name for name in rows[0] if name not in keys] + keys
    values = list(_for_driver(dialect, table, names, ([row[name] for name in names] for row in rows)))
    if dialect.name == "sqlite":
        changes = ", ".join(f'"{name}" = ?' for name in names[: -len(keys)])
        match = " AND ".join(f"{key} = ?" for key in keys)
        tx.connection.exec_driver_sql(f"UPDATE {table.name} SET {changes} WHERE {match}", list(map(tuple, values)))
        return
    cast = _from_json(dialect, table, names)
    changes = ", ".join(f'"{name}" = {cast[name]}' for name in names[: -len(keys)])
    match = " AND ".join(f"{key} = {cast[key]}" for key in keys)
    # Naming the first keys again keeps the planner on the index, however small it believes the table to be.
    tx.connection.exec_driver_sql(
        f"UPDATE {table.name} SET {changes} FROM jsonb_array_elements(%s::jsonb) AS new"
        f" WHERE {match} AND {keys[0]} = ANY(%s)",
        (json.dumps(values), [row[keys[0]] for row in rows]),
    )


def add_to(tx: Transaction, table: Table, row: Mapping[str, Any]) -> None:
    """Add the row's numbers to those stored under its key."""
    tx.execute(_upsert(table, f"{table.name}.{{0}} + excluded.{{0}}"), row)


def put(tx: Transaction, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert whole rows, replacing any with the same key."""
    if rows:
        tx.execute(_upsert(table, "excluded.{0}"), rows)


@cache
def _upsert(table: Table, new_value: str) -> TextClause:
    # Both databases spell this alike, while SQLAlchemy has a separate, uncached construct for each.
    names = [column.name for column in table.c]
    keys = [column.name for column in table.primary_key]
    changes = ", ".join(f"{name} = {new_value.format(name)}" for name in names if name not in keys)
    return text(
        f"INSERT INTO {table.name} ({', '.join(names)}) VALUES (:{', :'.join(names)})"
        f" ON CONFLICT ({', '.join(keys)}) DO UPDATE SET {changes}"
    ).bindparams(*(bindparam(column.name, type_=column.type) for column in table.c))


def _from_json(dialect: Dialect, table: Table, names: Sequence[str]) -> dict[str, str]:
    """Each column's value in `new`, a row sent as a JSON array."""
    return {name: f"CAST(new ->> {n} AS {table.c[name].type.compile(dialect)})" for n, name in enumerate(names)}


def _for_driver(
    dialect: Dialect, table: Table, names: Sequence[str], rows: Iterable[Iterable[Any]]
) -> Iterable[Sequence[Any]]:
    converters = [(n, convert) for n, name in enumerate(names) if (convert := _converter(dialect, table, name))]
    for row in rows:
        values = list(row)
        for n, convert in converters:
            if values[n] is not None:
                values[n] = convert(values[n])
        yield values


def _json_text(value: Any) -> str:
    return value.decode() if isinstance(value, bytes) else value if isinstance(value, str) else canonical_json(value)


@lru_cache(maxsize=512)
def _converter(dialect: Dialect, table: Table, name: str) -> Any:
    column_type = table.c[name].type
    if isinstance(column_type, JSON):
        return _json_text
    if isinstance(column_type, TypeDecorator):
        convert: Any = column_type.dialect_impl(dialect).bind_processor(dialect)
        # A batch repeats the same few times and prices.
        return lru_cache(maxsize=64)(lambda value: str(convert(value)))
    return None
