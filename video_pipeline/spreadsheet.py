"""CSV for people to open."""

import csv
import io
from collections.abc import Iterable, Sequence
from itertools import chain


def to_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return csv_lines(chain([header], rows))


def csv_lines(rows: Iterable[Sequence[object]]) -> str:
    """A cell that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = io.StringIO()
    # Quoted throughout, or a spreadsheet that splits on `;` would find a formula in the middle of a cell.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
