"""What the ledger already has of the clips that an import plans."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping
from decimal import Decimal
from typing import NamedTuple

from sqlalchemy import case, select

from video_pipeline.batching import batched
from video_pipeline.db import tables
from video_pipeline.db.bulk import among
from video_pipeline.db.database import Transaction
from video_pipeline.imports.expansion import PlannedClip
from video_pipeline.queue.states import State
from video_pipeline.queue.wanted import IS_WANTED
from video_pipeline.spending.holds import IS_HELD, IS_UNBOUGHT

_CLIPS_PER_QUERY = 10_000
_clip = tables.clip.c
_has_wanted_job = select(tables.video_job.c.id).where(tables.video_job.c.clip_id == _clip.id, IS_WANTED).exists()


class KnownClip(NamedTuple):
    id: int
    estimate_usd: Decimal | None
    manual_review: bool
    wants_likeness: bool
    retakes: int
    is_unreviewed: bool
    """Complete, and approved by nobody."""
    is_unbought: bool
    is_held: bool
    is_dormant: bool
    """Never bought, and wanted by no import now: asking for it again is like asking for a new one."""
    take: int

    @property
    def is_missing(self) -> bool:
        """No take of it was ever bought."""
        return bool(self.is_unbought) and self.take == 1


_KNOWN = select(
    _clip.request_hash,
    _clip.id,
    _clip.estimate_usd,
    _clip.manual_review,
    _clip.wants_likeness,
    _clip.retakes,
    (_clip.state == State.COMPLETE) & _clip.reviewed_by.is_(None),
    IS_UNBOUGHT,
    IS_HELD,
    case((IS_UNBOUGHT & (_clip.take == 1), ~_has_wanted_job), else_=False),
    _clip.take,
).where(among(_clip.request_hash, "hashes"))


def known_clips(tx: Transaction, request_hashes: Collection[str]) -> dict[str, KnownClip]:
    """The latest take of each that exists, by request hash."""
    found = {}
    for hashes in batched(request_hashes, _CLIPS_PER_QUERY):
        for request_hash, *columns in tx.execute(_KNOWN.order_by(_clip.id), {"hashes": hashes}):
            found[request_hash] = KnownClip(*columns)
    return found


def prompts_to_reuse(tx: Transaction, new: Mapping[str, PlannedClip]) -> dict[str, str]:
    """For each new request that differs from another only in its prompt's white space, that other's prompt."""
    alike = defaultdict(list)
    for request_hash, planned in new.items():
        alike[planned.single_spaced_hash or request_hash].append(request_hash)
    stored: dict[str, str] = {}
    for hashes in batched(alike, _CLIPS_PER_QUERY):
        twins = select(_clip.id, _clip.request_hash, _clip.single_spaced_hash, _clip.request["prompt"].as_string())
        single_spaced = twins.where(among(_clip.request_hash, [digest for digest in hashes if digest not in new]))
        otherwise_spaced = twins.where(among(_clip.single_spaced_hash, hashes), _clip.single_spaced_hash.is_not(None))
        for _, request_hash, spaced_hash, prompt in sorted(tx.execute(single_spaced.union_all(otherwise_spaced))):
            stored.setdefault(spaced_hash or request_hash, prompt)
    prompts: dict[str, str] = {}
    for spaced_hash, (first, *others) in alike.items():
        if spaced_hash in stored:
            prompts |= dict.fromkeys((first, *others), stored[spaced_hash])
        elif others:
            prompts |= dict.fromkeys(others, json.loads(new[first].request)["prompt"])
    return prompts
