"""Where each kind of object lives. No key holds text from a catalog beyond letters, digits and `._-`."""

LEDGER_ID = "ledger-id"
PRIVATE_FOLDERS = ("clips", "videos", "images", "brand", "imports", "tmp", LEDGER_ID)


def clip_key(request_hash: str, take: int) -> str:
    return f"clips/{request_hash[:2]}/{request_hash}-take{take}.mp4"


def video_key(catalog: str, job_key: str, clip_sha256: str) -> str:
    """A new take, or a lost clip that was collected again, is other footage, so its videos need keys of their own."""
    return f"videos/{catalog}/{job_key}-{clip_sha256[:12]}.mp4"


def public_video_key(prefix: str, catalog: str, sha256: str) -> str:
    """By content, so that a link never changes its meaning and any cache may keep it."""
    return f"{prefix}/{catalog}/videos/{sha256}.mp4"


def page_keys(prefix: str, catalog: str, name: str) -> tuple[str, str]:
    """Of a product page's video, and of its poster. They stay the same when the video changes."""
    return f"{prefix}/{catalog}/page-videos/{name}.mp4", f"{prefix}/{catalog}/page-videos/{name}.jpg"


def image_key(sha256: str) -> str:
    return f"images/{sha256[:2]}/{sha256}"


def brand_key(sha256: str) -> str:
    """A font or a logo."""
    return f"brand/{sha256}"


def source_key(sha256: str) -> str:
    return f"imports/sources/{sha256}"


def held_plan_key(import_id: int) -> str:
    """The plan as written, which `confirm` needs. The ledger's copy has its secrets masked."""
    return f"imports/plans/{import_id}.json"


def report_key(import_id: int) -> str:
    return f"imports/reports/{import_id}.csv"
