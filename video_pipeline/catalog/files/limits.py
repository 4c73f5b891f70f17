"""The largest file that is read. Each limit bounds the memory that one import can take."""

from video_pipeline.catalog.problems import Unreadable

MAX_FILE_BYTES = 200 * 2**20
MAX_UNPACKED_BYTES = 200 * 2**20
# A shop's reply spells out every field's name and id, and is several times as large as its CSV.
MAX_REPLY_BYTES = 1000 * 2**20
MAX_ARCHIVE_FILES = 10_000
MAX_ROWS = 500_000
MAX_COLUMNS = 2_000
MAX_CELLS = 10_000_000
MAX_NESTING = 32
MAX_RECORD_CHARS = 5_000_000


def too_large(limit: str, row: int | None = None) -> Unreadable:
    return Unreadable(f"the file has more than {limit}; export fewer columns, or split it into several plans", row=row)


def too_deep(row: int | None = None) -> Unreadable:
    return Unreadable(f"fields are nested more than {MAX_NESTING} deep; export them flat", row=row)
