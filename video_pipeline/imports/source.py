"""The catalog file's bytes, from a path, S3 or the web."""

from dataclasses import dataclass
from pathlib import Path

from video_pipeline.catalog.reading import MAX_FILE_BYTES
from video_pipeline.errors import PipelineError, StorageError
from video_pipeline.masking import mask
from video_pipeline.net.download import DownloadError, Limits, download
from video_pipeline.net.guard import guarded_session
from video_pipeline.net.sessions import Session
from video_pipeline.pipeline import Pipeline
from video_pipeline.plan.model import Plan

_DOWNLOAD_LIMITS = Limits(MAX_FILE_BYTES, max_seconds=900)
_WEB = ("https://", "http://")


@dataclass(frozen=True)
class Source:
    name: str
    """Where it came from, without any signature."""
    data: bytes


def locate(plan: Plan) -> str:
    return plan.source if "://" in plan.source else str(plan.origin.path_to(plan.source))


def read_source(pipeline: Pipeline, location: str) -> Source:
    """Reads one byte past the size limit at most, which the catalog's reader then refuses."""
    try:
        if location.startswith(_WEB):
            data = bytearray()
            with Session() as session, guarded_session(pipeline.settings.allowed_hosts) as elsewhere:
                download(session, location, data.extend, _DOWNLOAD_LIMITS, elsewhere=elsewhere)
            return Source(mask(location), bytes(data))
        if location.startswith("s3://"):
            from video_pipeline.storage.s3 import reporting, split_uri

            bucket, key = split_uri(location)
            with reporting(location):
                body = pipeline.s3_client().get_object(Bucket=bucket, Key=key)["Body"]
                return Source(location, body.read(MAX_FILE_BYTES + 1))
        with Path(location).open("rb") as file:
            return Source(str(Path(location).absolute()), file.read(MAX_FILE_BYTES + 1))
    except (OSError, DownloadError, StorageError) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("; `video")[0]
        raise PipelineError(
            f"could not read the catalog at {mask(location)}: {cause}. Check `source`, which is relative to the plan."
        ) from None


def source_version(pipeline: Pipeline, location: str) -> str | None:
    """A cheap token that changes when the file does, or None if there is none to be had."""
    try:
        if location.startswith(_WEB):
            with Session() as session:
                reply = session.head(location, timeout=10)
            return (reply.headers.get("ETag") or reply.headers.get("Last-Modified")) if reply.ok else None
        if location.startswith("s3://"):
            from video_pipeline.storage.s3 import reporting, split_uri

            bucket, key = split_uri(location)
            with reporting(location):
                return pipeline.s3_client().head_object(Bucket=bucket, Key=key)["ETag"]
        stat = Path(location).stat()
    except (OSError, StorageError):
        return None
    return f"{stat.st_mtime_ns}-{stat.st_size}"
