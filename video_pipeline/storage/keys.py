"""Where each kind of object lives. No key holds text from a catalog beyond a job key's safe characters."""

LEDGER_ID = "ledger-id"
PRIVATE_FOLDERS = ("clips", "videos", "images", "brand", "imports", "tmp", LEDGER_ID)


def clip_key(request_hash: str, take: int) -> str:
    return f"clips/{request_hash[:2]}/{request_hash}-take{take}.mp4"


def video_key(catalog: str, job_key: str, take: int) -> str:
    return f"videos/{catalog}/{job_key}-take{take}.mp4"


def image_key(sha256: str) -> str:
    return f"images/{sha256[:2]}/{sha256}"


def brand_key(sha256: str) -> str:
    """A font or a logo."""
    return f"brand/{sha256}"


def source_key(sha256: str) -> str:
    return f"imports/sources/{sha256}"


def report_key(import_id: int) -> str:
    return f"imports/reports/{import_id}.csv"
