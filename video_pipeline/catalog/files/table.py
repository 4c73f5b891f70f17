"""Finds the table in a file: its format, the separator or sheet, and the header row."""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple, Protocol

from video_pipeline.catalog.files.delimited import DelimitedText, encoding_of
from video_pipeline.catalog.files.json_lines import JSON_START, json_records
from video_pipeline.catalog.files.limits import MAX_CELLS, MAX_COLUMNS, MAX_FILE_BYTES, MAX_ROWS, too_large
from video_pipeline.catalog.files.named_records import NamedRecord, NamedRecords
from video_pipeline.catalog.files.packed import unpacked
from video_pipeline.catalog.files.parquet import PARQUET_SIGNATURE, parquet_records
from video_pipeline.catalog.files.workbook import ZIP_SIGNATURE, Sheet
from video_pipeline.catalog.files.xml_feed import XML_START, xml_records
from video_pipeline.catalog.problems import Unreadable, finding
from video_pipeline.catalog.text import header_key
from video_pipeline.findings import Action, Finding
from video_pipeline.plan.model import Plan

_BYTES_THAT_TELL_THE_FORMAT = 4000
_HTML_START = re.compile(r"\s*(<[?!][^>]*>\s*)*<(!doctype html|html|head|body|meta|script)\b", re.IGNORECASE)
_WEB_PAGE = (
    "this is a web page, not a catalog; set `source` to a link that downloads the file without a sign-in. "
    "Share a Google Sheet with anyone who has the link"
)
_ROWS_ABOVE_HEADER = 30
_LONGEST_HEADER = 200
# Rows without data cost time and no memory. A spreadsheet can pad a file to this many.
_MOST_RECORDS = 2**20
_CUT_OFF = (
    "the last row has too few cells and no line end, so the file was cut off; "
    "wait until it is written. If it is whole, end it with a line end"
)


class Reading(Protocol):
    """One way to see the file as a grid."""

    name: str

    @property
    def lacks_line_end(self) -> bool:
        """Of the record last read."""

    @property
    def may_end_inside_cell(self) -> bool:
        """The record last read has neither a line end nor a closing quote."""

    def records(self, *, strict: bool) -> Iterator[list[str]]: ...


class _Header(NamedTuple):
    reading: Reading
    number: int
    cells: list[str]
    known: int
    """How many of the cells name a column that we know; a single one may be chance, and counts as none."""


@dataclass
class Table:
    headers: list[str]
    encoding: str | None
    records: Iterator[tuple[int, list[str]]] = field(init=False)
    """Each record that holds data, with the number that a spreadsheet gives its row."""
    findings: list[Finding] = field(default_factory=list)
    open_ended_row: int | None = None
    """Once the records are read: the last one's number, if the file may end inside its last cell."""


def open_table(data: bytes, plan: Plan, known_headers: Set[str]) -> Table:
    if len(data) > MAX_FILE_BYTES:
        raise too_large(f"{MAX_FILE_BYTES >> 20} MB")
    data = unpacked(data)
    if not data:
        raise Unreadable("the file is empty; export the catalog again")
    if data.startswith(PARQUET_SIGNATURE):
        return table_of(parquet_records(data), None)
    if data.startswith(ZIP_SIGNATURE):
        return _table_in_grid(Sheet.readings(data, plan.sheet), None, known_headers)
    encoding = encoding_of(data, plan.encoding)
    start = data[:_BYTES_THAT_TELL_THE_FORMAT].decode(encoding, "ignore").removeprefix("\ufeff")
    if _HTML_START.match(start):
        raise Unreadable(_WEB_PAGE)
    if XML_START.match(start):
        return table_of(xml_records(data, plan.encoding and encoding), None)
    if JSON_START.match(start):
        table = table_of(json_records(data, encoding), encoding)
    else:
        table = _table_in_grid(DelimitedText.readings(data, encoding), encoding, known_headers)
    if not plan.encoding and not encoding.startswith("utf"):
        reason = "the file is not Unicode, so its encoding was inferred; if letters look wrong, set `encoding`"
        table.findings.append(finding(None, "encoding", encoding, reason, Action.WARNING))
    return table


def table_of(records: Iterable[NamedRecord], encoding: str | None) -> Table:
    named = NamedRecords(records)
    if not named.headers:
        raise Unreadable("the file holds no products; export the catalog again")
    table = Table(named.headers, encoding)
    table.records = named.rows()
    return table


def _table_in_grid(readings: Sequence[Reading], encoding: str | None, known_headers: Set[str]) -> Table:
    candidates = [header for reading in readings for header in _possible_headers(reading, known_headers)]
    if not candidates:
        raise Unreadable(f"the first {_ROWS_ABOVE_HEADER} rows hold no header; export the catalog again")
    header = max(candidates, key=lambda header: (header.known, 0 if header.known else _filled(header.cells)))
    if len(header.cells) > MAX_COLUMNS:
        raise too_large(f"{MAX_COLUMNS:,} columns")

    table = Table(header.cells, encoding)
    table.records = _data_records(table, header)
    if not encoding and any(other.known and other.reading is not header.reading for other in candidates):
        reason = "several sheets look like catalogs and only this one was read; choose one with `sheet`"
        table.findings.append(finding(None, "sheet", header.reading.name, reason, Action.WARNING))
    return table


def _data_records(table: Table, header: _Header) -> Iterator[tuple[int, list[str]]]:
    reading = header.reading
    width = max((count for count, cell in enumerate(header.cells, 1) if cell), default=0)
    rows = cells = 0
    for number, record in enumerate(reading.records(strict=True), 1):
        filled = _filled(record)
        # Exports that were joined end to end repeat their header.
        is_data = filled > 0 and number > header.number and record != header.cells
        rows += is_data
        cells += filled
        if rows > MAX_ROWS or number > _MOST_RECORDS:
            raise too_large(f"{MAX_ROWS:,} rows")
        if cells > MAX_CELLS:
            raise too_large(f"{MAX_CELLS:,} filled cells")
        if is_data and reading.lacks_line_end:
            if len(record) < width:
                raise Unreadable(_CUT_OFF, row=number)
            table.open_ended_row = number if reading.may_end_inside_cell else None
        if is_data:
            yield number, record


def _possible_headers(reading: Reading, known_headers: Set[str]) -> Iterator[_Header]:
    for number, cells in enumerate(islice(reading.records(strict=False), _ROWS_ABOVE_HEADER), 1):
        if any(cells):
            keys = {header_key(cell) for cell in cells[:MAX_COLUMNS] if 0 < len(cell) <= _LONGEST_HEADER}
            known = len(keys & known_headers)
            yield _Header(reading, number, cells[: MAX_COLUMNS + 1], known if known > 1 else 0)


def _filled(record: list[str]) -> int:
    return len(record) - record.count("")
