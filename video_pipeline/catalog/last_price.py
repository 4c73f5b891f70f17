"""A file without a last line end may be whole, or cut off inside a price. Only the file in force can tell."""

from collections.abc import Callable

from video_pipeline.catalog.files.table import open_table
from video_pipeline.catalog.layout import Layout
from video_pipeline.catalog.platforms import known_headers
from video_pipeline.catalog.prices.amounts import parse_amount
from video_pipeline.catalog.problems import Unreadable
from video_pipeline.catalog.row import Row
from video_pipeline.plan.model import Plan

FileInForce = Callable[[], bytes | None]
PRICE_CUT_SHORT = (
    "this price may be cut off: the file ends in it, and it is the start of the price in force; "
    "if the price is right, end the file with a line end"
)


def check_last_price(row: Row, record: list[str], layout: Layout, plan: Plan, file_in_force: FileInForce) -> None:
    """Give the file's last row a fault if its last cell is a price that the one in force continues."""
    last = max(index for index, header in enumerate(layout.headers) if header)
    if len(record) > len(layout.headers) or not layout.holds_price(last) or not (data := file_in_force()):
        return
    cells = dict(zip(layout.headers, record, strict=True))
    header = layout.headers[last]
    try:
        earlier = _rows_like(row, data, layout, plan)
    except Unreadable:
        return
    # Variants without ids differ only in their other cells. Of equal rows, the last is this one.
    closest = max(reversed(earlier), key=lambda old: _equal_cells(old, cells, header), default={})
    if _is_cut_from(record[last], closest.get(header, "")):
        row.fault = ("price", record[last], PRICE_CUT_SHORT)


def _rows_like(row: Row, data: bytes, layout: Layout, plan: Plan) -> list[dict[str, str]]:
    """The cells, by header, of each row of the other file that has this row's ids."""
    table = open_table(data, plan, known_headers(plan))
    found = []
    for number, record in table.records:
        cells = dict(zip(table.headers, record, strict=False))
        other = layout.row(number, [cells.get(header, "") for header in layout.headers])
        if (other.id, other.group, other.locale) == (row.id, row.group, row.locale):
            found.append(cells)
    return found


def _equal_cells(old: dict[str, str], new: dict[str, str], price_header: str) -> int:
    return sum(old.get(header) == cell for header, cell in new.items() if header != price_header)


def _is_cut_from(cell: str, whole: str) -> bool:
    if cell == whole or not whole.startswith(cell):
        return False
    short, long = parse_amount(cell), parse_amount(whole)
    # 24 for 24.00 has lost nothing.
    is_same_amount = short and long and short.labels == long.labels and short.amounts >= long.amounts
    return not is_same_amount
