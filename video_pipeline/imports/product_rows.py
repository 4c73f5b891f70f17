"""The rows that a staged import writes for a batch of changed products."""

from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

from sqlalchemy import Table, func, select

from video_pipeline.db import tables
from video_pipeline.db.bulk import among, insert_many, unindexed, update_many
from video_pipeline.db.database import Transaction
from video_pipeline.db.tables import NO_END
from video_pipeline.imports.aliases import stage_aliases
from video_pipeline.imports.changes import Changes, ProductChange, StoredJob
from video_pipeline.imports.expansion import PlannedJob
from video_pipeline.imports.holds import Rebuying
from video_pipeline.imports.ranking import ranks_of
from video_pipeline.imports.records import finding_to_store
from video_pipeline.providers.contract import ErrorClass
from video_pipeline.queue import blocks, demand, job_updates
from video_pipeline.queue.copy_decisions import CopyDecisions
from video_pipeline.queue.records import Clip
from video_pipeline.queue.states import Role, State
from video_pipeline.queue.terms import CLIP_TERMS
from video_pipeline.queue.turn import Queue
from video_pipeline.queue.wanted import HAS_LASTING_SPAN, IS_PUBLISHING_SPAN, IS_TRIALS_SPAN

_job, _clip, _span = tables.video_job.c, tables.clip.c, tables.import_job.c
_load = partial(insert_many, may_copy=True)


class ProductRows:
    def __init__(
        self,
        import_id: int,
        catalog: str,
        changes: Changes,
        snapshots: Mapping[str, str],
        rebuying: Rebuying,
        *,
        role: Role,
    ) -> None:
        self._import_id, self._catalog, self._is_trial = import_id, catalog, role != Role.IN_FORCE
        self._is_preparation = role == Role.PREPARED
        self._clips, self._known_clips = changes.clips, changes.known_clips
        self._snapshots, self._rebuying, self._priorities = snapshots, rebuying, changes.priorities
        self._until = import_id + 1 if role == Role.TRIAL else NO_END
        self._blocked_products: set[str] = set()
        self._held_note = f"it would be bought again, because of a changed {rebuying.cause}"

    def write(self, queue: Queue, products: list[ProductChange]) -> None:
        tx = queue.tx
        planned = [job for product in products for job in product.planned.jobs]
        stored = {key: job for product in products for key, job in product.stored.items()}
        gained = [job for product in products for job in product.gained()]
        coming = [] if self._is_trial else [job for product in products for job in product.planned.coming]
        new = [job for job in (*gained, *coming) if job.key not in stored]
        revived = {job.key: stored[job.key] for job in (*gained, *coming) if job.key in stored}
        restated = [] if self._is_trial else [job for product in products for job in product.restated()]
        dropped = [] if self._is_trial else [job for product in products for job in product.dropped()]

        ranks = {key: rank for product in products for key, rank in ranks_of(product, self._priorities).items()}

        clip_ids, reused_clip_ids = self._add_clips(queue, new)
        self._hold_or_release_dormant_clips(queue, gained)
        self._release_takes(queue, planned)
        job_ids = {key: job.id for key, job in stored.items()} | self._add_jobs(tx, new, clip_ids, ranks)
        self._revive(tx, revived, ranks)
        ended = self._end_spans(tx, [*dropped, *(stored[job.key] for job in restated)], stored.values())
        self._add_spans(tx, planned if self._is_trial else [*gained, *restated], job_ids, self._is_preparation)
        self._add_spans(tx, coming, job_ids, is_prepared=True)
        unwanted_clip_ids = self._end_jobs(tx, ended)
        self._add_terms(tx, planned, stored, job_ids)
        self._replace_products(tx, products)
        job_updates.hand_over_clips(tx, reused_clip_ids)
        demand.refresh(tx, {*clip_ids.values(), *(job.clip_id for job in revived.values()), *unwanted_clip_ids})
        self._follow_ids(queue, products)

    def spread_blocks(self, queue: Queue) -> None:
        """Only once the import is in force: a trial's grouping must not take a live product out of the feeds."""
        if not self._is_trial:
            blocks.spread_blocks(queue, self._blocked_products)

    def release_wanted_clips(self, queue: Queue) -> None:
        """A trial may let through clips that the import in force holds, which must wait until it has its role."""
        known = (self._known_clips.get(request) for request in self._rebuying.let_through)
        self._release(queue, [clip.id for clip in known if clip and clip.is_held and not clip.is_dormant])

    def _add_clips(self, queue: Queue, jobs: list[PlannedJob]) -> tuple[dict[str, int], list[int]]:
        """Returns each request's clip id, and the ids that were there before."""
        requests = dict.fromkeys(job.request_hash for job in jobs)
        # Read now: a new take, or another catalog's import, may have come since the comparison.
        takes = select(_clip.request_hash, _clip.id).where(among(_clip.request_hash, requests)).order_by(_clip.id)
        existing = dict(queue.tx.execute(takes).all())
        new = [request_hash for request_hash in requests if request_hash not in existing]
        added = {each: clip_id for clip_id, each in enumerate(new, _first_free_id(queue.tx, tables.clip))}
        rows = []
        for request_hash, clip_id in added.items():
            clip, is_held = self._clips[request_hash], self._rebuying.holds(request_hash)
            rows.append(
                {
                    "id": clip_id,
                    "request_hash": request_hash,
                    "single_spaced_hash": clip.single_spaced_hash,
                    "take": 1,
                    "provider": clip.provider,
                    "request": clip.request,
                    "is_generated": clip.is_generated,
                    **clip.terms,
                    "attempts": 0,
                    "state": State.NEEDS_ATTENTION if is_held else State.READY,
                    "state_since": queue.now,
                    "error_class": ErrorClass.REBUY_HELD if is_held else None,
                    "note": self._held_note if is_held else None,
                }
            )
        _load(queue.tx, tables.clip, rows)
        return existing | added, list(existing.values())

    def _hold_or_release_dormant_clips(self, queue: Queue, jobs: list[PlannedJob]) -> None:
        known = {job.request_hash: self._known_clips.get(job.request_hash) for job in jobs}
        dormant = {request: clip.id for request, clip in known.items() if clip and clip.is_dormant}
        for clip in queue.load(
            Clip, [clip_id for request, clip_id in dormant.items() if self._rebuying.holds(request)]
        ):
            if clip.state in (State.READY, State.RETRY_WAIT):
                queue.move(clip, State.NEEDS_ATTENTION, self._held_note, ErrorClass.REBUY_HELD)
        self._release(queue, [clip_id for request, clip_id in dormant.items() if not self._rebuying.holds(request)])

    def _release_takes(self, queue: Queue, jobs: list[PlannedJob]) -> None:
        """A kept clip's new take needs no renewal if the plan asks for that very request again."""
        known = filter(None, (self._known_clips.get(job.request_hash) for job in jobs))
        for clip in queue.load(Clip, {each.id for each in known if each.take > 1 and each.is_unbought}):
            if clip.error_class == ErrorClass.AWAITS_RENEWAL:
                queue.move(clip, State.READY, "the plan asks for it again")

    def _release(self, queue: Queue, clip_ids: list[int]) -> None:
        for clip in queue.load(Clip, clip_ids):
            if clip.error_class == ErrorClass.REBUY_HELD:
                queue.move(clip, State.READY, "within the limit on buying again")

    def _add_jobs(
        self, tx: Transaction, jobs: list[PlannedJob], clip_ids: Mapping[str, int], ranks: Mapping[str, float]
    ) -> dict[str, int]:
        """Returns their ids by key."""
        decisions = CopyDecisions(tx, {job.offer.product.id for job in jobs if job.flagged_words})
        rows: list[dict[str, Any]] = []
        for job_id, job in enumerate(jobs, _first_free_id(tx, tables.video_job)):
            state, note = State.AWAITING_CLIP, None
            if job.flagged_words:
                state, note = decisions.state_for(job.offer.product.id, job.flagged_words, job.copy_finding)
            rows.append(
                {
                    "id": job_id,
                    "key": job.key,
                    "catalog": self._catalog,
                    "product_id": job.offer.product.id,
                    "template": job.recipe.name,
                    "template_version": job.recipe.template.version,
                    "locale": job.recipe.locale,
                    "aspect_ratio": job.aspect_ratio,
                    "variant": job.recipe.variant,
                    "cut": job.recipe.cut,
                    "captions": job.captions,
                    "shown_price": job.shown_price,
                    "copy_finding": job.copy_finding,
                    "flagged_words": job.flagged_words,
                    "clip_id": clip_ids[job.request_hash],
                    "wanted_from": self._import_id,
                    "wanted_until": self._until,
                    "rank": ranks[job.key],
                    "unreported": 1,
                    "state": state,
                    "state_since": tx.now,
                    "note": note,
                }
            )
        _load(tx, tables.video_job, rows)
        return {row["key"]: row["id"] for row in rows}

    def _revive(self, tx: Transaction, jobs: Mapping[str, StoredJob], ranks: Mapping[str, float]) -> None:
        """`jobs` and `ranks` go by key."""
        if not jobs:
            return
        rows = [
            {
                "id": job.id,
                # One that is wanted already stays so meanwhile.
                "wanted_from": job.wanted_from if job.is_wanted else self._import_id,
                "wanted_until": NO_END if job.is_wanted and job.wanted_until == NO_END else self._until,
                "rank": ranks[key],
            }
            for key, job in jobs.items()
        ]
        update_many(tx, tables.video_job, rows)
        # Dagster has either lost their partitions, or shows them as replaced.
        revived = tables.video_job.update().where(among(_job.id, [job.id for job in jobs.values()]))
        tx.execute(revived.values(unreported=_job.unreported + 1))

    def _end_spans(self, tx: Transaction, leaving: list[StoredJob], all_stored: Collection[StoredJob]) -> set[int]:
        """Of the jobs that leave, are restated, or were prepared for a sale. Returns the jobs' ids."""
        if self._is_trial or not all_stored:
            return set()
        ending = tables.import_job.update().where(_span.until_import_id.is_(None), ~IS_TRIALS_SPAN)
        ending = ending.values(until_import_id=self._import_id).returning(_span.job_id)
        ahead = [job.id for job in all_stored if job.is_wanted and not job.snapshot_in_force]
        return set(tx.scalars(ending.where(among(_span.job_id, [*(job.id for job in leaving), *ahead]))))

    def _end_jobs(self, tx: Transaction, job_ids: set[int]) -> list[int]:
        """Those of them that no span wants any more. Returns their clips' ids."""
        ending = tables.video_job.update().where(among(_job.id, job_ids), ~HAS_LASTING_SPAN)
        return tx.scalars(ending.values(wanted_until=self._import_id).returning(_job.clip_id)) if job_ids else []

    def _add_spans(
        self, tx: Transaction, jobs: list[PlannedJob], job_ids: Mapping[str, int], is_prepared: bool
    ) -> None:
        if not jobs:
            return
        needed = {job.offer.snapshot_hash for job in jobs}
        needed -= set(tx.scalars(select(tables.snapshot.c.hash).where(among(tables.snapshot.c.hash, needed))))
        _load(tx, tables.snapshot, [{"hash": digest, "product": self._snapshots[digest]} for digest in sorted(needed)])
        spans = [
            {
                "job_id": job_ids[job.key],
                "since_import_id": self._import_id,
                "row": job.offer.product.row,
                "snapshot_hash": job.offer.snapshot_hash,
                "is_prepared": is_prepared,
            }
            for job in jobs
        ]
        _load(tx, tables.import_job, spans)

    def _add_terms(
        self, tx: Transaction, jobs: list[PlannedJob], stored: Mapping[str, StoredJob], job_ids: Mapping[str, int]
    ) -> None:
        """A trial changes nothing that is live, so it leaves alone any clip that a real import has wanted."""
        differing = [
            job
            for job in jobs
            if job.request_hash in self._known_clips and self._has_new_terms(job, stored.get(job.key))
        ]
        if self._is_trial:
            clip_ids = {self._known_clips[job.request_hash].id for job in differing}
            was_in_force = select(_span.job_id).where(_span.job_id == _job.id, IS_PUBLISHING_SPAN).exists()
            live = set(tx.scalars(select(_job.clip_id).where(among(_job.clip_id, clip_ids), was_in_force)))
            differing = [job for job in differing if self._known_clips[job.request_hash].id not in live]
        rows = [
            {
                "import_id": self._import_id,
                "job_id": job_ids[job.key],
                "shown_price": job.shown_price,
                "copy_finding": job.copy_finding,
                "flagged_words": job.flagged_words,
                **self._clips[job.request_hash].terms,
            }
            for job in differing
        ]
        _load(tx, tables.pending_terms, rows)

    def _has_new_terms(self, job: PlannedJob, stored: StoredJob | None) -> bool:
        planned, known = self._clips[job.request_hash], self._known_clips[job.request_hash]
        if any(getattr(planned, name) != getattr(known, name) for name in CLIP_TERMS):
            return True
        if planned.manual_review and known.is_unreviewed:
            return True
        return stored is not None and (job.shown_price, job.copy_finding) != (stored.shown_price, stored.copy_finding)

    def _replace_products(self, tx: Transaction, products: list[ProductChange]) -> None:
        table = tables.import_product
        if not self._is_trial:
            named = table.update().where(
                table.c.catalog == self._catalog, among(table.c.product_id, [each.product_id for each in products])
            )
            tx.execute(named.where(unindexed(table.c.wanted_until) == NO_END).values(wanted_until=self._import_id))
        rows = [
            {
                "catalog": self._catalog,
                "product_id": product.product_id,
                "wanted_from": self._import_id,
                "wanted_until": self._import_id + 1 if self._is_trial else NO_END,
                "kept": None if self._is_trial else product.planned.kept,
                "fingerprint": product.fingerprint,
                "jobs": len(product.planned.jobs),
                "findings": [finding_to_store(finding) for finding in product.planned.findings] or None,
                "search_text": product.search_text(),
            }
            for product in products
            if product.fingerprint
        ]
        _load(tx, table, rows)

    def _follow_ids(self, queue: Queue, products: list[ProductChange]) -> None:
        aliases = {product.product_id: product.aliases() for product in products if product.planned.jobs}
        if not self._is_trial:
            stage_aliases(queue.tx, self._import_id, self._catalog, aliases)
        self._blocked_products |= blocks.inherit_blocks(queue, self._catalog, aliases)


def _first_free_id(tx: Transaction, table: Table) -> int:
    return (tx.scalar(select(func.max(table.c.id))) or 0) + 1
