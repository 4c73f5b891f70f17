"""Which column holds which field: the platform's declaration, amended by the plan's `columns`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from video_pipeline.catalog.platforms import recognise
from video_pipeline.catalog.platforms.plain import PLAIN
from video_pipeline.catalog.platforms.platform import spellings
from video_pipeline.catalog.problems import finding
from video_pipeline.catalog.row import AMOUNT_FIELDS, FIELDS, Row
from video_pipeline.catalog.text import header_key, snake_case
from video_pipeline.errors import did_you_mean
from video_pipeline.findings import Action, Finding
from video_pipeline.plan.model import Plan

_REQUIRED = {
    "sku": ("id", "platform_id", "group"),
    "name": ("name",),
    "price": ("price", "net_price"),
    "image_url": ("image_url",),
}
_FIELD_BY_KEY = {key: field for field, headers in PLAIN.columns.items() for key in spellings(headers)} | {
    header_key(field): field for field in FIELDS
}
# Templates get these from the product. A raw price cell is kept from them, as it may be stale or net.
_NOT_EXTRA = frozenset({"id", "name", "description", "brand", "category", "currency", "image_url", "locale"}).union(
    AMOUNT_FIELDS
)
# Exporters put an apostrophe before these to keep spreadsheets from rewriting them.
_GUARDED = frozenset({"id", "platform_id", "group", "parent", "published", "status", "quantity"}).union(AMOUNT_FIELDS)
_HEADERS_LISTED = 60
_SHIFTED = "the row has more cells than the header, so they may have shifted; quote cells that hold the separator"


@dataclass
class _Columns:
    fields: dict[str, list[int]]
    extras: dict[str, int]

    def __post_init__(self) -> None:
        # Last to first, so that the preferred column overwrites the others.
        self._sources = [(field, index) for field, indexes in self.fields.items() for index in reversed(indexes)]
        self._guarded = _GUARDED.intersection(self.fields)

    def read(self, number: int, record: list[str]) -> Row:
        cells: dict[str, Any] = {field: record[index] for field, index in self._sources if record[index]}
        for field in self._guarded:
            if cells.get(field, "")[:1] == "'":
                cells[field] = cells[field][1:]
        cells["number"] = number
        if self.extras:
            cells["extra"] = {key: record[index] for key, index in self.extras.items() if record[index]}
        row = Row(cells)
        if row.sale_period:
            row.split_sale_period()
        return row


class Layout:
    def __init__(self, headers: list[str], plan: Plan) -> None:
        self.platform = recognise(headers)
        self.findings: list[Finding] = []
        self._headers = headers
        self._indexes: dict[str, list[int]] = defaultdict(list)
        for index, header in enumerate(headers):
            if header:
                self._indexes[header_key(header)].append(index)

        stated = self._stated(plan.columns)
        fields = self._declared(stated.fields) | stated.fields
        self._columns = _Columns(fields, self._remaining(fields) | stated.extras)
        self._markets = {code: self._stated(market.columns) for code, market in plan.locales.items() if market.columns}
        self._report_missing(fields)

    @property
    def header_by_field(self) -> dict[str, str]:
        return {field: self._headers[indexes[0]] for field, indexes in self._columns.fields.items()}

    @property
    def extra_columns(self) -> list[str]:
        return sorted({key for columns in (self._columns, *self._markets.values()) for key in columns.extras})

    @property
    def priced_markets(self) -> set[str]:
        """The locales that have a price column of their own."""
        return {code for code, columns in self._markets.items() if columns.fields.keys() & _REQUIRED["price"]}

    def row(self, number: int, record: list[str]) -> Row:
        width = len(self._headers)
        record += [""] * (width - len(record))
        row = self._columns.read(number, record)
        row.id = row.id or row.platform_id
        if len(record) > width and any(record[width:]):
            row.fault = ("row", ", ".join(filter(None, record[width:])), _SHIFTED)
        if self._markets:
            row.market_columns = {code: columns.read(number, record) for code, columns in self._markets.items()}
        if self.platform.adapt:
            self.platform.adapt(row)
        return row

    def _stated(self, columns: Mapping[str, str]) -> _Columns:
        """A key that is no field names the column for templates."""
        fields, extras = {}, {}
        for key, header in columns.items():
            exact = [index for index, found in enumerate(self._headers) if found == header]
            indexes = exact or self._indexes.get(header_key(header))
            field = _FIELD_BY_KEY.get(header_key(key))
            if field == "price" and _FIELD_BY_KEY.get(header_key(header)) == "net_price":
                field = "net_price"
            if not indexes:
                hint = did_you_mean(header, self._headers)
                self._stop(key, header, f"`columns` names a header that the file lacks.{hint} {self._headers_found()}")
            elif field:
                fields[field] = [self._only(indexes, field)]
            elif close := get_close_matches(key, FIELDS, n=1, cutoff=0.8):
                self._stop("columns", key, f"this is not a field. Did you mean `{close[0]}`?")
            else:
                extras[snake_case(key)] = self._only(indexes, key)
        return _Columns(fields, extras)

    def _declared(self, stated: Mapping[str, list[int]]) -> dict[str, list[int]]:
        settled = set(stated) | ({"price", "net_price"} if stated.keys() & _REQUIRED["price"] else set())
        # A column that the plan reads as one price must not be applied again as another.
        taken = [indexes for field, indexes in stated.items() if field in AMOUNT_FIELDS]
        fields = {}
        for field, headers in self.platform.columns.items():
            found = [self._indexes[key] for key in spellings(headers) if key in self._indexes]
            found = [indexes for indexes in found if indexes not in taken]
            if found and field not in settled:
                # The plain layout's spellings are guesses at one column, not columns to fall back on.
                fields[field] = [self._only(same, field) for same in (found[:1] if self.platform is PLAIN else found)]
        return fields

    def _remaining(self, fields: Mapping[str, list[int]]) -> dict[str, int]:
        used = {indexes[0] for field, indexes in fields.items() if field in _NOT_EXTRA}
        by_key = defaultdict(list)
        for index, header in enumerate(self._headers):
            if index not in used and (key := snake_case(header)):
                by_key[key].append(index)
        for key in (key for key, indexes in by_key.items() if len(indexes) > 1):
            self._warn("columns", key, "several columns have this header, so templates see none of them; rename one")
        return {key: indexes[0] for key, indexes in by_key.items() if len(indexes) == 1}

    def _only(self, indexes: list[int], field: str) -> int:
        if len(indexes) > 1:
            self._stop(field, self._headers[indexes[0]], "several columns have this header; remove or rename one")
        return indexes[0]

    def _report_missing(self, fields: Mapping[str, list[int]]) -> None:
        reported = {_FIELD_BY_KEY.get(header_key(found.field)) for found in self.findings}
        used = {self._headers[index] for indexes in fields.values() for index in indexes}
        for name, choices in _REQUIRED.items():
            if fields.keys().isdisjoint(choices) and reported.isdisjoint(choices):
                guess = _likeliest(choices[0], (header for header in self._headers if header not in used))
                mapping = f'columns: {{{name}: "{guess or "its header"}"}}'
                self._stop(name, "", f"no column holds `{name}`; add one, or set `{mapping}`. {self._headers_found()}")
        for field in self.platform.usual_fields:
            if field not in fields:
                self._warn(field, "", "prices depend on this column, which was not found; export it, or set `columns`")

    def _headers_found(self) -> str:
        headers = [header[:60] for header in self._headers if header]
        more = f" and {len(headers) - _HEADERS_LISTED} more" if len(headers) > _HEADERS_LISTED else ""
        return f"The headers are: {', '.join(headers[:_HEADERS_LISTED])}{more}"

    def _stop(self, field: str, value: str, reason: str) -> None:
        self.findings.append(finding(None, field, value, reason, Action.STOP_IMPORT))

    def _warn(self, field: str, value: str, reason: str) -> None:
        self.findings.append(finding(None, field, value, reason, Action.WARNING))


def _likeliest(field: str, headers: Iterable[str]) -> str | None:
    """The header that contains, or most resembles, a usual spelling of the field."""
    by_key = {header_key(header): header for header in headers if 0 < len(header) <= 60}
    for spelling in spellings(PLAIN.columns[field]):
        containing = [key for key in by_key if len(spelling) > 2 and spelling in key]
        if close := containing or get_close_matches(spelling, by_key, n=1, cutoff=0.75):
            return by_key[close[0]]
    return None
