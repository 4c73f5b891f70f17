"""Budgets and slots hold across worker processes."""

import threading

import pytest

from video_pipeline_tests.support.processes import wait_until


# A clip costs $0.426, so the dollars cover ten and most of an eleventh.
@pytest.mark.parametrize("budget", [{"clips_per_day": 10}, {"usd_per_day": 4.68}])
def test_three_workers_buy_exactly_the_budget_and_share_the_slots(shop, atlas, launch, budget):
    all_at_work = threading.Event()
    atlas.generation_seconds = 0.2
    atlas.on_event = lambda name: all_at_work.wait() if name == "upload" else None
    shop.stock(30).buy_from(atlas, max_in_flight=3, timeout_seconds=120).plan["budget"] = budget
    shop.import_()

    workers = [launch(shop, "work", "--until-idle") for _ in range(3)]
    wait_until(lambda: len({clip.lease_owner for clip in shop.rows("clip")} - {None}) == 3)
    all_at_work.set()

    assert [worker.wait() for worker in workers] == [3, 3, 3]
    assert all("budget does not cover another clip" in worker.output for worker in workers)
    assert shop.states() == {"complete": 10, "ready": 20}
    assert len(atlas.ledger) == 10
    assert atlas.peak_in_flight <= 3
