"""The catalog's bytes, from a path, S3, the web, a query or a shop."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from stat import S_ISREG
from urllib.parse import unquote

from urllib3 import make_headers

from video_pipeline.catalog.files.limits import MAX_REPLY_BYTES
from video_pipeline.catalog.pictures import direct_download
from video_pipeline.catalog.reading import MAX_FILE_BYTES
from video_pipeline.errors import PipelineError, StorageError
from video_pipeline.imports.querying import run_query
from video_pipeline.masking import has_clear_host, mask_source
from video_pipeline.net.download import DownloadError, Limits, download
from video_pipeline.net.guard import guarded_session
from video_pipeline.net.sessions import Session
from video_pipeline.pipeline import Pipeline
from video_pipeline.plan.model import SHOPIFY_SCHEME, Plan, Query, UpstreamAsset
from video_pipeline.shopify.client import open_shop, shop_name
from video_pipeline.shopify.exporting import export_products

_DOWNLOAD_LIMITS = Limits(MAX_FILE_BYTES, max_seconds=900)
_WEB = ("https://", "http://")
_GOOGLE_SHEET = re.compile(
    r"https?://docs\.google\.com/spreadsheets/(?:u/\d+/)?d/(?P<published>e/)?(?P<id>[\w-]{2,})"
    r"(?:/(?:edit|view|preview|htmlview|pubhtml|pub(?!.*output=)))?/?(?:[?#].*)?"
)
_ANY_URL = re.compile(r"""\w+://[^\s'"]+""")


@dataclass(frozen=True)
class Source:
    name: str
    """Where it came from: a path, a URL's host and file name, or words that hold no secret."""
    data: bytes


class _NotWhole(Exception):
    """What was read is only a part of the file."""


Location = str | Query | UpstreamAsset | Callable[[], Source]
"""An address, what the plan says in place of one, or a function that reads the catalog."""


def locate(plan: Plan) -> Location:
    return locate_file(plan, plan.source) if isinstance(plan.source, str) else plan.source


def locate_file(plan: Plan, name: str) -> str:
    return name if "://" in name else str(plan.origin.path_to(name))


def download_url(link: str) -> str:
    """A share link opens a web page; this is the address of its file, or of its sheet as CSV."""
    sheet = _GOOGLE_SHEET.fullmatch(link)
    if not sheet:
        return direct_download(link)
    export = f"e/{sheet['id']}/pub?output=csv" if sheet["published"] else f"{sheet['id']}/export?format=csv"
    # The tab that is open is named last.
    kept = dict(re.findall(r"[?#&](gid|resourcekey)=([\w-]+)", link))
    return f"https://docs.google.com/spreadsheets/d/{export}" + "".join(f"&{key}={kept[key]}" for key in kept)


def read_source(pipeline: Pipeline, plan: Plan, location: Location) -> Source:
    match location:
        case Query():
            return Source(f"the query on {location.url_from}", run_query(location))
        case UpstreamAsset():
            raise PipelineError(
                f"the source is the asset {location.asset}, which only Dagster can load. "
                "Launch the import there, or name a file with --source."
            )
        case str() if location.startswith(SHOPIFY_SCHEME):
            return _from_shopify(pipeline, plan, shop_name(location))
        case str():
            return read_file(pipeline, location)
    return location()


def _from_shopify(pipeline: Pipeline, plan: Plan, name: str) -> Source:
    if plan.delivers_to_shopify and name != shop_name(str(plan.source)):
        raise PipelineError(
            f"the plan delivers to the pages of {plan.source}, so it cannot read {name}; give that shop its own plan"
        )
    with open_shop(name, pipeline.settings, pipeline.database.clock) as shop:
        return Source(SHOPIFY_SCHEME + name, export_products(shop, plan, MAX_REPLY_BYTES))


def read_file(pipeline: Pipeline, location: str) -> Source:
    """Reads one byte past the size limit at most, which the catalog's reader then refuses."""
    name = mask_source(location)
    if "://" in location and not location.startswith((*_WEB, "s3://")):
        raise PipelineError(
            f"{name} is no file, https://, s3:// or shopify:// address. "
            "For a database, write `source: {query: ..., url_from: VARIABLE}`."
        )
    try:
        if location.startswith(_WEB):
            return Source(name, _from_web(pipeline, location))
        if location.startswith("s3://"):
            return Source(name, _from_s3(pipeline, location))
        return Source(str(Path(location).absolute()), _from_file(Path(location)))
    except _NotWhole as error:
        raise PipelineError(f"the catalog at {name} {error}. Import it again once it is whole.") from None
    except (OSError, DownloadError, StorageError) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("; `video")[0]
        cause = _ANY_URL.sub(lambda url: mask_source(url[0]), cause.replace(location, name))
        raise PipelineError(
            f"could not read the catalog at {name}: {cause}. Check `source`, which is relative to the plan."
        ) from None


def _from_web(pipeline: Pipeline, location: str) -> bytes:
    if not has_clear_host(location):
        raise DownloadError("its host is unclear; in a password, write / ? # as %2F %3F %23", transient=False)
    data = bytearray()
    with Session() as session, guarded_session(pipeline.settings.allowed_hosts) as elsewhere:
        download(session, download_url(location), data.extend, _DOWNLOAD_LIMITS, _login(location), elsewhere=elsewhere)
    return bytes(data)


def _login(url: str) -> dict[str, str]:
    credentials = url.split("/")[2].partition("?")[0].rpartition("@")[0]
    return make_headers(basic_auth=unquote(credentials), basic_auth_encoding="utf-8") if credentials else {}


def _from_s3(pipeline: Pipeline, location: str) -> bytes:
    from video_pipeline.storage.s3 import reporting, split_uri

    bucket, key = split_uri(location)
    with reporting(mask_source(location)):
        reply = pipeline.s3_client().get_object(Bucket=bucket, Key=key)
        data = reply["Body"].read(MAX_FILE_BYTES + 1)
    if len(data) < min(reply["ContentLength"], MAX_FILE_BYTES + 1):
        raise _NotWhole(f"broke off after {len(data):,} of {reply['ContentLength']:,} bytes")
    return data


def _from_file(path: Path) -> bytes:
    with path.open("rb") as file:
        before = os.fstat(file.fileno())
        data = file.read(MAX_FILE_BYTES + 1)
        after = os.fstat(file.fileno())
    if S_ISREG(before.st_mode) and _version(before) != _version(after):
        raise _NotWhole("changed while it was read")
    return data


def _version(stat: os.stat_result) -> str:
    return f"{stat.st_mtime_ns}-{stat.st_size}"


def source_version(pipeline: Pipeline, location: Location) -> str | None:
    """A cheap token that changes when the file does, or None if there is none to be had."""
    if not isinstance(location, str) or location.startswith(SHOPIFY_SCHEME):
        return None
    try:
        if location.startswith(_WEB) and has_clear_host(location):
            with Session() as session:
                reply = session.head(download_url(location), timeout=10)
            return (reply.headers.get("ETag") or reply.headers.get("Last-Modified")) if reply.ok else None
        if location.startswith("s3://"):
            from video_pipeline.storage.s3 import reporting, split_uri

            bucket, key = split_uri(location)
            with reporting(location):
                return pipeline.s3_client().head_object(Bucket=bucket, Key=key)["ETag"]
        return _version(Path(location).stat())
    except (OSError, StorageError):
        return None
