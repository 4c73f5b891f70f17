"""A catalog from a SQL query. Its rows are kept as JSON Lines, so all else treats them as a file."""

import os
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import URL, NullPool, create_engine, make_url
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from video_pipeline.catalog.files.json_lines import json_line
from video_pipeline.catalog.files.named_records import repeated_name
from video_pipeline.catalog.reading import MAX_FILE_BYTES
from video_pipeline.errors import PipelineError
from video_pipeline.masking import MASK, masked_detail
from video_pipeline.plan.model import Query

_ROWS_AT_ONCE = 2000
_READ_ONLY = {"sqlite": "PRAGMA query_only = ON"} | dict.fromkeys(
    ("mysql", "mariadb"), "SET SESSION TRANSACTION READ ONLY"
)
# Shorter values, such as `1` or `on`, are settings, and masking them would garble the message.
_SHORTEST_SECRET = 4


def run_query(source: Query) -> bytes:
    """Stops once past the size limit, which the catalog's reader then refuses."""
    url, data = _url_in(source.url_from), bytearray()
    try:
        for line in _lines(url, source.query):
            data += line
            if len(data) > MAX_FILE_BYTES:
                break
    except ImportError as error:
        raise PipelineError(f"{source.url_from} needs the driver `{error.name}`; install it.") from None
    except (SQLAlchemyError, OSError, TypeError, ValueError) as error:
        cause = _without_secrets(str(getattr(error, "orig", None) or error), url)
        raise PipelineError(
            f"the query on {source.url_from} failed: {cause}. Check that variable and `source.query`."
        ) from None
    if not data:
        raise PipelineError(f"the query on {source.url_from} gave no rows. Check that its tables are loaded.")
    return bytes(data)


def _url_in(variable: str) -> URL:
    advice = "set it to a SQLAlchemy URL, such as postgresql://user:password@host/database."
    if not os.environ.get(variable):
        raise PipelineError(f"{variable}, which `source.url_from` names, is not set; {advice}")
    try:
        url = make_url(os.environ[variable].strip())
    except (ArgumentError, ValueError):
        raise PipelineError(f"{variable} is not a URL; {advice}") from None
    if "@" in f"{url.host}{url.database}" and url.password:
        raise PipelineError(f"{variable} has an unclear host; in a password, write @ as %40.")
    if (
        url.get_backend_name() == "sqlite"
        and url.database
        and "uri" not in url.query
        and not Path(url.database).exists()
    ):
        raise PipelineError(f"{variable} names the SQLite file {url.database}, which does not exist; correct the path.")
    return url.set(drivername="postgresql") if url.drivername == "postgres" else url


def _lines(url: URL, query: str) -> Iterator[bytes]:
    """Nothing is committed. Without parameters, `%` and `:` in the query are plain characters."""
    options = {"no_parameters": True, "yield_per": _ROWS_AT_ONCE, "postgresql_readonly": True}
    with create_engine(url, poolclass=NullPool).connect() as connection:
        # These would run a statement such as DROP at once, outside any transaction.
        if read_only := _READ_ONLY.get(connection.dialect.name):
            connection.exec_driver_sql(read_only)
        result = connection.execution_options(**options).exec_driver_sql(query)
        names = list(result.keys())
        if name := repeated_name(names):
            raise PipelineError(f"`source.query` gives two columns named `{name}`; rename one with AS.")
        for row in result:
            yield json_line(dict(zip(names, row, strict=True)))


def _without_secrets(message: str, url: URL) -> str:
    options = (value for values in url.normalized_query.values() for value in values if len(value) >= _SHORTEST_SECRET)
    for secret in filter(None, (url.password, *options)):
        message = message.replace(secret, MASK)
    return masked_detail(message)
