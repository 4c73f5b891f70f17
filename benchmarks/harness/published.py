"""A large shop whose videos are public already. They are files of a few bytes, made by bulk SQL."""

from hashlib import sha256

from sqlalchemy import select

from benchmarks.harness import catalogs
from benchmarks.harness.aging import age
from benchmarks.harness.processes import run_command
from video_pipeline.db import tables
from video_pipeline.db.bulk import update_many
from video_pipeline.queue.history import Event, write_history
from video_pipeline.queue.states import State
from video_pipeline.storage.keys import public_video_key

_job = tables.video_job.c


def new_shop(lab, products):
    """With a manifest and ten feeds in its plan."""
    shop = catalogs.fill(lab.cleanup.enter_context(lab.shop()), products)
    shop.plan["destinations"] = {"base_url": "https://videos.example.com", "feeds": ["google", "meta", "tiktok"]}
    shop.save()
    return shop


def publish(shop):
    """After its first import."""
    age(shop.pipeline.database)
    for table in (tables.clip, tables.video_job):
        with shop.pipeline.database.write() as tx:
            keys = dict(tx.execute(select(table.c.id, table.c.object_key).where(table.c.object_key.is_not(None))).all())
            update_many(tx, table, [{"id": row_id, "sha256": _checksum(key)} for row_id, key in keys.items()])
        _store(shop, keys.values(), are_public=table is tables.video_job)
    shop.pipeline.database.analyze(tables.clip, tables.video_job)
    run_command(shop, "export")
    return shop


def finish_renders(shop):
    """As a worker would, after an import that changed prices. Returns how many there were."""
    with shop.pipeline.database.write() as tx:
        jobs = tx.execute(select(_job.id, _job.key, _job.clip_id).filter_by(state=State.CAPTIONING)).all()
        keys = {job.id: f"videos/{job.key}.mp4" for job in jobs}
        done = {"state": State.COMPLETE, "size_bytes": 3_000_000, "due_at": None, "unreported": 0}
        rows = [{"id": job_id, "object_key": key, "sha256": _checksum(key), **done} for job_id, key in keys.items()]
        update_many(tx, tables.video_job, rows)
        events = [Event(job.clip_id, job.id, State.CAPTIONING, State.COMPLETE, None) for job in jobs]
        write_history(tx, "a worker", events)
    _store(shop, keys.values(), are_public=False)
    return len(jobs)


def _store(shop, keys, *, are_public):
    """Written directly, since syncing each would take minutes."""
    root = shop.folder / "home" / "objects"
    for folder in ("clips", "videos", "public/shop/videos"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    for key in keys:
        (root / key).write_text(key)
        if are_public:
            (root / public_video_key("public", "shop", _checksum(key))).hardlink_to(root / key)


def _checksum(key):
    return sha256(key.encode()).hexdigest()
