"""Numbers and currencies as people write them."""

import re
from collections.abc import Iterable
from decimal import Decimal
from functools import cache, lru_cache
from typing import NamedTuple

from babel.numbers import get_currency_precision, list_currencies

from video_pipeline.catalog.files.workbook import NumberCell

_CODES = frozenset(list_currencies())
_SYMBOLS = {
    symbol: frozenset(codes.split())
    for symbols, codes in {
        "€ EURO EUROS": "EUR",
        "£": "GBP",
        "$": "USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP UYU",
        "US$": "USD",
        "C$ CA$": "CAD",
        "A$ AU$": "AUD",
        "NZ$": "NZD",
        "R$": "BRL",
        "¥ ￥": "JPY CNY",
        "円": "JPY",
        "元": "CNY TWD",
        "₩ 원": "KRW",
        "₹": "INR",
        "RS RS.": "INR PKR LKR NPR",
        "KR KR.": "SEK NOK DKK ISK",
        "FR. SFR.": "CHF",
        "ZŁ": "PLN",
        "KČ": "CZK",
        "FT": "HUF",
        "LEI": "RON",
        "₺ TL": "TRY",
        "₽ РУБ РУБ.": "RUB",
        "₴ ГРН": "UAH",
        "₪": "ILS",
        "฿": "THB",
        "₫": "VND",
        "₱": "PHP",
        "RP": "IDR",
        "RM": "MYR",
        "R": "ZAR",
    }.items()
    for symbol in symbols.split()
}
# Not NFKC, which would read 12⁹⁹ as 1299.
_PLAIN_FORMS = str.maketrans("０１２３４５６７８９，．\u00a0\u202f\u2009’−", "0123456789,.   '-")
_CELL = re.compile(
    r"(?P<before>[^\d\s.,+-]{1,4}\.?)? ?(?P<sign>[+-]?)(?P<digits>[.,]?\d(?:[\d.,' ]{0,30}\d)?)(?:[.,][-–]{1,2})?"
    r" ?(?P<after>[^\d\s.,+-]{1,5}\.?(?: [A-Za-z]{3})?)?",
    re.ASCII,
)
_NUMBER_BY_MARK = {
    mark: re.compile(rf"(\d{{0,12}}|[1-9]\d{{0,2}}(?:[{other}' ]\d{{3}}){{1,3}}{lakhs})(?:[{mark}](\d+))?")
    for mark, other, lakhs in ((".", ",", r"|[1-9]\d?(?:,\d\d){1,3},\d{3}"), (",", ".", ""))
}


class Written(NamedTuple):
    """What a cell can mean."""

    by_mark: dict[str, Decimal]
    """Its value under each decimal mark that makes sense of it."""
    currencies: frozenset[str]
    """Those that its code or symbol can stand for; empty if it has neither."""


@lru_cache(maxsize=2**14, typed=True)
def parse_amount(cell: str) -> Written | None:
    parts = _CELL.fullmatch(cell.translate(_PLAIN_FORMS))
    if not parts:
        return None
    by_mark = {
        mark: Decimal(f"{parts['sign']}{re.sub(r'[^0-9]', '', number[1]) or 0}.{number[2] or ''}")
        for mark, pattern in _NUMBER_BY_MARK.items()
        if (number := pattern.fullmatch(parts["digits"])) and (mark == "." or not isinstance(cell, NumberCell))
    }
    named = [currencies_called(label) for label in f"{parts['before'] or ''} {parts['after'] or ''}".split()]
    currencies = frozenset.intersection(*named) if named else frozenset()
    return Written(by_mark, currencies) if by_mark and (currencies or not named) else None


def currencies_called(label: str) -> frozenset[str]:
    label = label.upper()
    return frozenset({label}) if label in _CODES else _SYMBOLS.get(label, frozenset())


def decimal_mark_of(cells: Iterable[str]) -> str | None:
    """The mark that the unambiguous cells use, if they agree."""
    written = (parse_amount(cell) for cell in cells if not isinstance(cell, NumberCell))
    marks = {mark for amount in written if amount and len(amount.by_mark) == 1 for mark in amount.by_mark}
    return marks.pop() if len(marks) == 1 else None


def value_of(written: Written, mark: str | None, currency: str | None) -> Decimal | None:
    """None for a cell such as 1,299 that nothing settles."""
    values = list(written.by_mark.values())
    if values[0] == values[-1]:
        return values[0]
    if smallest_unit(currency) == 1:
        return max(values, key=abs)  # Without cents, the mark can only group thousands.
    return written.by_mark[mark] if mark else None


@cache
def smallest_unit(currency: str | None) -> Decimal:
    return Decimal(10) ** -(get_currency_precision(currency) if currency else 2)
