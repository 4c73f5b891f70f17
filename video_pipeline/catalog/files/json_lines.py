"""JSON Lines: one object on each line."""

import json
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal

from video_pipeline.catalog.files.cells import NumberCell, cell_text
from video_pipeline.catalog.files.delimited import lines_of
from video_pipeline.catalog.files.limits import too_deep
from video_pipeline.catalog.files.named_records import NamedRecord
from video_pipeline.catalog.problems import Unreadable

JSON_START = re.compile(r'[\s\[]*\{\s*["}]')
# Numbers keep their digits as they were written.
_DECODER = json.JSONDecoder(parse_int=NumberCell, parse_float=lambda text: NumberCell(_without_exponent(text)))
_SMALL_EXPONENT = re.compile(r"[eE][+-]?0?\d$")
_ADVICE = "write one whole JSON object on each line"


def json_records(data: bytes, encoding: str) -> Iterator[NamedRecord]:
    for number, line in enumerate(lines_of(data, encoding), 1):
        if line.isspace():
            continue
        try:
            record = _DECODER.decode(line)
        except json.JSONDecodeError as error:
            cause = f"this line is cut off or is not JSON ({error.msg}, at character {error.pos + 1})"
            raise Unreadable(f"{cause}; {_ADVICE}", row=number) from None
        except RecursionError:
            raise too_deep(number) from None
        if not isinstance(record, dict):
            raise Unreadable(f"this line is not an object; {_ADVICE}", row=number)
        yield number, record


def json_line(record: Mapping[str, object]) -> bytes:
    """A line that is read back as the same cells."""
    return f"{_as_json(record)}\n".encode()


def _as_json(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ",".join([f"{_quoted(str(name))}:{_as_json(each)}" for name, each in value.items()]) + "}"
    text = cell_text(value)
    return text if isinstance(text, NumberCell) and text[-1].isdigit() else _quoted(text)


_quoted = json.JSONEncoder(ensure_ascii=False).encode


def _without_exponent(number: str) -> str:
    """Python's decimals write 100 as 1E+2. A long id in that form has lost digits, and must stay recognisable."""
    return f"{Decimal(number):f}" if _SMALL_EXPONENT.search(number) else number
