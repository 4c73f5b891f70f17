"""A verdict holds only for what was seen, asks before it buys, and is undone only where that is safe."""

import pytest

from video_pipeline.operations import recent_decisions
from video_pipeline.operations.acting import acting
from video_pipeline.operations.consent import NeedsConsent
from video_pipeline.operations.deciding import Seen, Verdict, decide
from video_pipeline.worker.steps.prepare import Prepare
from video_pipeline_tests.delivery.published import approve
from video_pipeline_tests.web.serving import change_clip

PRICE = "1 paid clip (about $0.50)"
PRICED = {"footer": "{{ product.price }}"}


def clip_seen(shop, job=None):
    job = job or shop.jobs()[0]
    [clip] = [clip for clip in shop.rows("clip") if clip.id == job.clip_id]
    return Seen(job.key, clip.state, clip.id, clip.sha256)


def copy_seen(shop):
    job = next(job for job in shop.jobs() if job.state in ("review", "rejected"))
    return Seen(job.key, job.state)


def judge(shop, verdict, seen, by="Ada", agreed=PRICE):
    with acting(shop.pipeline, by) as queue:
        return decide(queue, [seen], Verdict(verdict), "blurred", agreed)[0]


def undo(shop, decision, *, is_refused=False):
    with acting(shop.pipeline, "Ada") as queue:
        [result] = recent_decisions.undo_all(queue, [decision.decision_id])
    assert result.is_done != is_refused, result.text
    return result.text


def under_review(world, **template):
    shop = world.open_shop(1, review="manual", usd_per_clip="0.5", **template)
    world.publish()
    return shop


def test_undoing_an_approval_takes_the_video_out_of_the_feeds_at_once(world):
    shop = under_review(world)
    before = [(job.state, job.note, job.reviewed_by) for job in shop.jobs()]
    approval = judge(shop, "approve", clip_seen(shop))
    assert list(world.publish()) == ["SKU-1"]

    undo(shop, approval)

    assert shop.listed() == {} == world.publish()
    assert [(job.state, job.note, job.reviewed_by) for job in shop.jobs()] == before


def test_undoing_an_approval_leaves_the_video_of_a_catalog_that_needed_none(sqlite_world):
    shop, careful = sqlite_world.open_shop(1), sqlite_world.open_shop(1, "careful", review="manual")
    sqlite_world.publish()
    sqlite_world.publish(careful)
    [waiting] = [job for job in shop.jobs() if job.catalog == "careful"]

    undo(shop, judge(shop, "approve", clip_seen(shop, waiting)))

    assert list(shop.listed()) == ["SKU-1"] and shop.states() == {"complete": 1, "review": 1}


def test_a_new_take_needs_its_price_agreed_and_is_cancelled_by_an_undo_before_it_is_bought(world):
    shop = world.open_shop(1, usd_per_clip="0.5")
    listed = world.publish()

    for stale_price in (None, "1 paid clip (about $0.40)"):
        with pytest.raises(NeedsConsent, match=r"about \$0.50"):
            judge(shop, "new_take", clip_seen(shop), agreed=stale_price)
    assert shop.listed() == listed and len(shop.rows("clip")) == 1
    rejection = judge(shop, "new_take", clip_seen(shop))
    assert shop.listed() == {}

    assert "Take 2 is cancelled" in undo(shop, rejection)
    assert world.publish() == listed and len(shop.rows("attempt")) == 1


@pytest.mark.parametrize(("is_sent", "why"), [(True, "already been ordered"), (False, "on its way")])
def test_a_new_take_that_a_worker_has_taken_up_cannot_be_undone(sqlite_world, is_sent, why):
    shop = under_review(sqlite_world)
    first_take = clip_seen(shop)
    rejection = judge(shop, "new_take", first_take)
    sqlite_world.work() if is_sent else sqlite_world.worker().work_up_to(Prepare)

    assert why in undo(shop, rejection, is_refused=True)

    for verdict in Verdict:
        assert "Ada has already rejected it" in judge(shop, verdict, first_take, by="Ben").text
    assert [(clip.take, clip.state == "rejected") for clip in shop.rows("clip")] == [(1, True), (2, False)]


def test_an_undo_never_overwrites_a_colleagues_later_decision(sqlite_world):
    shop = under_review(sqlite_world)
    approval = judge(shop, "approve", clip_seen(shop))
    rejection = judge(shop, "reject", clip_seen(shop), by="Ben")

    assert "Ben has changed it" in undo(shop, approval, is_refused=True)

    undo(shop, judge(shop, "approve", clip_seen(shop)))
    undo(shop, judge(shop, "new_take", clip_seen(shop)))
    assert [(job.state, job.note, job.reviewed_by) for job in shop.jobs()] == [("rejected", "blurred", "Ben")]
    assert rejection.is_done and len(shop.rows("clip")) == 1


def test_a_decision_is_undone_once_and_only_while_it_is_among_the_latest(sqlite_world, monkeypatch):
    monkeypatch.setattr(recent_decisions, "_KEPT", 2)
    shop = sqlite_world.open_shop(3, review="manual")
    sqlite_world.publish()
    first, second, _ = (judge(shop, "approve", clip_seen(shop, job)) for job in shop.jobs())

    assert "only the last 2 decisions" in undo(shop, first, is_refused=True)
    undo(shop, second)
    assert "already been undone" in undo(shop, second, is_refused=True)
    assert shop.states() == {"complete": 2, "review": 1}


def test_a_verdict_outlasts_a_new_price_but_not_other_footage(sqlite_world):
    shop = under_review(sqlite_world, captions=PRICED)
    seen = clip_seen(shop)
    shop.products[0]["price"] = "7.00"
    shop.import_()

    change_clip(shop, seen.clip_id, sha256="other bytes")
    assert "its footage has changed" in judge(shop, "approve", seen).text
    change_clip(shop, seen.clip_id, sha256=seen.sha256)
    assert judge(shop, "approve", seen).text == "Approved Product 1."


def test_a_decision_on_copy_covers_every_job_with_that_text_and_can_be_undone(world):
    shop = world.open_shop(1, usd_per_clip="0.5", max_chars={"description": 5})
    shop.plan["locales"] = ["en-IE", "de-DE"]
    shop.import_()
    seen = copy_seen(shop)

    rejection = judge(shop, "reject", seen)
    assert shop.states() == {"rejected": 2}
    assert "Ada has already rejected it (“blurred”)" in judge(shop, "approve", seen, by="Ben").text
    undo(shop, judge(shop, "approve", copy_seen(shop), by="Ben"))
    assert {(job.state, job.reviewed_by) for job in shop.jobs()} == {("rejected", "Ada")}
    undo(shop, rejection)
    assert world.publish() == {} and shop.states() == {"review": 2} and not shop.rows("attempt")

    approval = judge(shop, "approve", seen)
    assert list(world.publish()) == ["SKU-1"]
    assert "is kept: 1 clip" in undo(shop, approval)
    assert shop.listed() == {} and shop.states() == {"review": 2}
    approve(shop)
    assert list(world.publish()) == ["SKU-1"] and len(shop.rows("attempt")) == 1
