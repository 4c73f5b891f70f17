"""CSV and its relatives."""

import codecs
import csv
import io
import re
from collections.abc import Iterator

import chardet

from video_pipeline.catalog.files.limits import MAX_RECORD_CHARS
from video_pipeline.catalog.problems import Unreadable
from video_pipeline.catalog.text import clean_cells

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1250", "cp1251", "cp932", "gb18030"]
_SEPARATORS = ",;\t|"
_SEPARATOR_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)

csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARS))


def encoding_of(data: bytes, stated: str | None) -> str:
    """Python's name for the stated encoding, or else for the detected one."""
    if stated:
        try:
            "".encode(stated)
        except (LookupError, ValueError):
            reason = "this is not a text encoding; use a name such as utf-8 or cp1252"
            raise Unreadable(reason, field="encoding", value=stated) from None
        return codecs.lookup(stated).name
    detected = chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)["encoding"]
    if not detected:
        raise Unreadable("the file is not text or an .xlsx workbook; save it as CSV in UTF-8, or set `encoding`")
    return "utf-8" if data.isascii() else codecs.lookup(detected).name


class DelimitedText:
    """The file's records under one choice of separator. Lines are decoded as they are read."""

    def __init__(self, data: bytes, encoding: str, separator: str) -> None:
        self.name = separator
        self._data, self._encoding = data, encoding
        self._record_chars = 0

    @classmethod
    def readings(cls, data: bytes, encoding: str) -> list["DelimitedText"]:
        hint = _SEPARATOR_HINT.fullmatch(next(_lines(data, encoding), ""))
        separators = hint[1] if hint and hint[1] not in '"\r' else _SEPARATORS
        return [cls(data, encoding, separator) for separator in separators]

    def records(self, *, strict: bool) -> Iterator[list[str]]:
        self._record_chars = count = 0
        try:
            for record in csv.reader(self._bounded_lines(), delimiter=self.name, skipinitialspace=True, strict=strict):
                self._record_chars = 0
                count += 1
                yield clean_cells(record)
        except csv.Error:
            # A lenient parser would read the following rows as one cell, and their products would vanish.
            if strict:
                raise Unreadable(
                    f"a quotation mark is unpaired, or the row exceeds {MAX_RECORD_CHARS:,} characters; "
                    'put the cell in quotes and double each " inside it',
                    row=count + 1,
                ) from None

    def _bounded_lines(self) -> Iterator[str]:
        for index, line in enumerate(_lines(self._data, self._encoding)):
            self._record_chars += len(line)
            if self._record_chars > MAX_RECORD_CHARS:
                raise csv.Error
            # A spreadsheet hides the hint, so it takes no row number.
            if index or not _SEPARATOR_HINT.fullmatch(line):
                yield line


def _lines(data: bytes, encoding: str) -> Iterator[str]:
    stream = io.TextIOWrapper(io.BytesIO(data), encoding, newline="")
    try:
        line = stream.readline(MAX_RECORD_CHARS + 1).removeprefix("\ufeff")
        while line:
            yield line
            line = stream.readline(MAX_RECORD_CHARS + 1)
    except UnicodeError:
        reason = "the file is not written in this encoding; save it as CSV in UTF-8, or correct `encoding`"
        raise Unreadable(reason, field="encoding", value=encoding) from None
