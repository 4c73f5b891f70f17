"""Rechecks stored objects against their checksums, and gets back what can be had again for free."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Row, Table, func, select

from video_pipeline.batching import batched
from video_pipeline.db import tables
from video_pipeline.db.bulk import unindexed
from video_pipeline.db.database import Database, Transaction
from video_pipeline.delivery.export import public_videos
from video_pipeline.delivery.freshness import save_last_export, was_exported
from video_pipeline.operations.acting import acting
from video_pipeline.pipeline import Pipeline
from video_pipeline.queue import collecting
from video_pipeline.queue.catalogs import catalogs_in_force
from video_pipeline.queue.records import Clip, VideoJob
from video_pipeline.queue.states import State
from video_pipeline.queue.video_jobs import take_back
from video_pipeline.storage.keys import image_key, source_key

_THREADS = 8
_OBJECTS_AT_ONCE = 1000
_job, _clip = tables.video_job.c, tables.clip.c


class Expected(NamedTuple):
    kind: Literal["clip", "video", "public video", "image", "source"]
    id: int | None
    key: str
    sha256: str


@dataclass(frozen=True)
class Fault:
    kind: str
    id: int | None
    key: str
    uri: str
    problem: Literal["missing", "damaged"]


def verify_objects(pipeline: Pipeline) -> tuple[int, list[Fault]]:
    """How many objects were checked, and what is wrong."""

    def check(expected: Expected) -> Fault | None:
        checksum = pipeline.store.checksum(expected.key)
        if checksum == expected.sha256:
            return None
        uri = pipeline.store.uri(expected.key)
        return Fault(expected.kind, expected.id, expected.key, uri, "damaged" if checksum else "missing")

    public = (Expected("public video", None, key, sha256) for key, sha256 in public_videos(pipeline))
    checked, faults = 0, list[Fault]()
    with ThreadPoolExecutor(_THREADS) as pool:
        for batch in batched(chain(_expected_objects(pipeline.database), public), _OBJECTS_AT_ONCE):
            checked += len(batch)
            faults += filter(None, pool.map(check, batch))
    return checked, faults


def count_pruned(tx: Transaction) -> int:
    """Videos and imported files that are gone on purpose."""
    imports = tables.catalog_import.c
    videos = select(func.count()).where(_job.object_key.is_(None), _job.sha256.is_not(None))
    return int(
        tx.scalar(videos) + tx.scalar(select(func.count(imports.source_sha256.distinct())).where(imports.is_pruned))
    )


def repair(pipeline: Pipeline, actor: str, faults: list[Fault]) -> None:
    """A clip is fetched from its provider, captions are made from their clip, and a public video is copied anew."""
    for fault in faults:
        if fault.kind != "source":
            pipeline.store.delete(fault.key)
    with acting(pipeline, actor) as queue:
        jobs = queue.load(VideoJob, [fault.id for fault in faults if fault.kind == "video" and fault.id])
        for job in jobs:
            has_clip = queue.get(Clip, job.clip_id).object_key is not None
            take_back(queue, [job], State.CAPTIONING if has_clip else State.AWAITING_CLIP)
        for clip in queue.load(Clip, [fault.id for fault in faults if fault.kind == "clip" and fault.id]):
            if clip.object_key and clip.state != State.REJECTED:
                collecting.lost(queue, clip)
        for catalog in catalogs_in_force(queue.tx) if any(fault.kind == "public video" for fault in faults) else ():
            if was_exported(pipeline.store, catalog):
                save_last_export(pipeline.store, catalog, None)


def _expected_objects(database: Database) -> Iterator[Expected]:
    # Nothing uses a rejected clip, and no repair would fetch it again.
    for row in _stored(database, tables.clip, unindexed(_clip.state) != State.REJECTED):
        yield Expected("clip", row.id, row.object_key, row.sha256)
    for row in _stored(database, tables.video_job, _job.captions.is_not(None)):
        yield Expected("video", row.id, row.object_key, row.sha256)
    imports = tables.catalog_import.c
    with database.read() as tx:
        images = tx.scalars(select(tables.image.c.sha256).distinct())
        sources = tx.scalars(
            select(imports.source_sha256).where(imports.status != "rejected", ~imports.is_pruned).distinct()
        )
    yield from (Expected("image", None, image_key(digest), digest) for digest in images)
    yield from (Expected("source", None, source_key(digest), digest) for digest in sources)


def _stored(database: Database, table: Table, condition: ColumnElement[bool]) -> Iterator[Row[Any]]:
    """A few at a time, so that neither the memory nor a transaction lasts for the whole check."""
    rows = select(*table.c["id", "object_key", "sha256"]).where(table.c.object_key.is_not(None), condition)
    last_id = 0
    while True:
        with database.read() as tx:
            page = tx.execute(rows.where(table.c.id > last_id).order_by(table.c.id).limit(_OBJECTS_AT_ONCE)).all()
        if not page:
            return
        yield from page
        last_id = page[-1].id
