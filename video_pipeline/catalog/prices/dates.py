"""The dates between which a sale holds."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache

_DATE = re.compile(
    r"(\d{1,4})([-/.])(\d{1,2})\2(\d{1,4})"
    r"(?:(?:T|,? )(\d{1,2})(:\d\d(?::\d\d(?:\.\d+)?)?)\s?([AP]M)? ?(Z|[+-]\d\d:?(?:\d\d)?)?)?",
    re.ASCII | re.IGNORECASE,
)


@lru_cache(maxsize=2**12)
def parse_moment(cell: str, zone: tzinfo, *, day_first: bool, is_end: bool = False) -> datetime | None:
    """In UTC. An end without a time of day takes in the whole of that day."""
    parts = _DATE.fullmatch(cell)
    if not parts:
        return None
    first, separator, second, third, hour, minutes, half, offset = parts.groups("")
    if len(first) == 4:
        year, month, day = first, second, third
    else:
        day, month = (first, second) if day_first or separator == "." else (second, first)
        year = f"20{third}" if len(third) == 2 else third
    hours = int(hour) % 12 + 12 * (half.upper() == "PM") if half else int(hour or 0)
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2}T{hours:02}{minutes or ':00'}{offset.upper()}")
        if moment.year == datetime.max.year:  # noqa: DTZ901
            return datetime.max.replace(tzinfo=UTC)  # How databases write "never".
        moment += timedelta(days=is_end and not hour)
        return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC)
    return None


def day_orders(cells: Iterable[str]) -> tuple[bool, ...]:
    """The values of `day_first` that these dates leave open: 27/9/26 settles it, and 3/4/26 does not."""
    readable = {tuple(order for order in (True, False) if parse_moment(cell, UTC, day_first=order)) for cell in cells}
    settled = [orders for orders in readable if len(orders) == 1]
    return settled[0] if len(settled) == 1 else (True, False)
