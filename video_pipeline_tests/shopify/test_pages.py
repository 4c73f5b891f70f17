from datetime import timedelta

import pytest

from video_pipeline.delivery.export import export_catalog
from video_pipeline.delivery.shop_limits import has_due_deliveries
from video_pipeline.delivery.shop_uploads import deliver
from video_pipeline.delivery.withdrawing import FeedsOutOfDate, withdraw
from video_pipeline.errors import PipelineError
from video_pipeline.operations import blocking, reviewing
from video_pipeline.operations.job_filter import JobFilter
from video_pipeline.queue.turn import turn

MUG, LAMP = 1, 2


def night(shopify, later=timedelta(0)):
    shopify.clock.time += later
    shopify.world.publish()
    deliver(shopify.shop.pipeline, "shop")
    return shown(shopify)


def shown(shopify):
    return {number: [file.sha256 for file in files] for number, files in shopify.library.on_pages().items()}


def cuts(shopify):
    jobs = (job for job in shopify.shop.jobs() if job.cut == "page" and job.sha256)
    return {{"mug": MUG, "lamp": LAMP}[job.product_id]: [job.sha256] for job in jobs}


def status(shopify):
    return shopify.shop.status().catalogs[0].shops[0]


def befall(shopify, call, *troubles):
    left = iter(troubles)
    shopify.trouble_for = lambda name: next(left, None) if name == call else None


def test_each_page_gets_its_cut_once_and_keeps_the_shops_own_media(pages):
    own = pages.library.add("vp-our-own-video.mp4", "theirs", [MUG])

    assert night(pages) == night(pages) == {MUG: ["theirs", *cuts(pages)[MUG]], LAMP: cuts(pages)[LAMP]}
    assert pages.library.created == len(pages.world.account.billed) == 2
    assert pages.library.on_pages()[LAMP][0].alt == "Lamp"
    assert str(status(pages)) == "2 on product pages"
    assert [each.state for job in pages.shop.jobs() for each in job.deliveries] == ["shown", "shown"]

    del pages.shop.plan["destinations"]["shopify"]
    pages.shop.import_()
    withdraw(pages.shop.pipeline)

    assert list(pages.library.stored) == [own.id]


def test_a_replaced_video_stays_until_its_successor_is_ready(pages):
    before = night(pages)
    pages.shop.template["prompt"] = "Another prompt."
    pages.library.processing_seconds = 600

    assert night(pages) == before
    assert night(pages, timedelta(minutes=10)) == cuts(pages) != before
    assert len(pages.library.stored) == 2


def test_a_rejected_video_goes_at_once_and_its_new_take_follows(pages):
    before = night(pages)
    with pages.shop.turn() as queue:
        reviewing.reject(queue, JobFilter(skus=["mug"]), "dull", new_take=True)

    assert shown(pages) == {LAMP: before[LAMP]}
    assert night(pages) == cuts(pages) != before


def test_a_removal_does_not_wait_for_the_weeks_limit(pages):
    pages.shop.plan["destinations"]["shopify"]["videos_per_week"] = 1
    [first] = night(pages)
    assert "uploads go on at 2030-01-08" in status(pages).limit
    with pages.shop.pipeline.database.read() as tx:
        assert not has_due_deliveries(tx, "shop")

    with pages.shop.turn() as queue:
        blocking.block(queue, [{MUG: "mug", LAMP: "lamp"}[first]], "recalled")

    assert shown(pages) == night(pages, timedelta(days=6)) == {}
    assert list(night(pages, timedelta(days=1))) == [MUG + LAMP - first]


def test_a_full_shop_is_asked_again_after_an_hour(pages):
    pages.library.most_videos = 1

    assert len(night(pages)) == 1 and "no room for videos" in status(pages).limit
    pages.library.most_videos = 2
    assert len(night(pages)) == 1
    assert night(pages, timedelta(hours=1)) == cuts(pages) and not status(pages).remarks()


@pytest.mark.parametrize("call", ["stagedUploadsCreate", "fileCreate", "fileUpdate"])
def test_a_lost_reply_makes_no_second_file(pages, call):
    befall(pages, call, "lost", "lost")

    assert night(pages) == cuts(pages) and pages.library.created == 2


def test_a_file_that_the_search_finds_too_late_is_deleted(pages):
    befall(pages, "fileCreate", "lost", "outage")
    pages.library.search_lag_seconds = 3600

    assert night(pages) == {}
    assert night(pages, timedelta(minutes=15)) == cuts(pages) and len(pages.library.stored) == 3
    assert night(pages, timedelta(days=1)) == cuts(pages) and len(pages.library.stored) == 2
    assert sorted(row.state for row in pages.shop.rows("delivery")) == ["removed", "removed", "shown", "shown"]


def test_a_file_that_fails_is_deleted_and_tried_again_later(pages):
    pages.library.failures = 4

    assert night(pages) == pages.library.stored == {}
    assert status(pages).failing == 2 and "could not be read" in status(pages).remarks()[0]
    assert night(pages, timedelta(hours=1)) == cuts(pages)


@pytest.mark.parametrize("processing_seconds", [None, 600])
def test_a_block_that_no_export_has_seen_keeps_the_video_off_the_page(pages, processing_seconds):
    pages.world.publish()
    if processing_seconds:
        pages.library.processing_seconds = processing_seconds
        deliver(pages.shop.pipeline, "shop")
        pages.clock.sleep(processing_seconds)
    with turn(pages.shop.pipeline.database, "a process that is killed") as queue:
        blocking.block(queue, ["mug"], "recalled")
    deliver(pages.shop.pipeline, "shop")

    assert list(shown(pages)) == [LAMP] and len(pages.library.stored) == 1
    assert sum("fileUpdate" in data for _, _, data in pages.calls) == 1


def test_a_restored_ledger_takes_off_the_video_that_it_forgot(pages):
    pages.world.publish()
    backup = pages.shop.back_up()
    deliver(pages.shop.pipeline, "shop")
    pages.shop.restore(backup)

    assert night(pages) == cuts(pages) and len(pages.library.stored) == 2


def test_two_catalogs_of_one_shop_give_a_page_one_video(pages):
    before = night(pages)
    pages.shop.plan["catalog"] = "other"
    pages.world.publish()
    deliver(pages.shop.pipeline, "other")

    assert shown(pages) == before
    assert "the catalog shop has a video on that page" in status(pages).remarks()[0]


def test_a_removal_that_fails_is_told_and_tried_again(pages):
    night(pages)
    pages.scopes.remove("write_files")
    with pytest.raises(FeedsOutOfDate, match=r"still on product pages.*write_files"), pages.shop.turn() as queue:
        blocking.block(queue, ["mug"], "recalled")
    assert list(pages.shop.listed()) == ["lamp"]
    assert status(pages).to_remove == 1 and "write_files" in status(pages).trouble

    pages.scopes.add("write_files")
    withdraw(pages.shop.pipeline)

    assert list(shown(pages)) == [LAMP] and not status(pages).remarks()
    assert not any(secret in str(pages.shop.back_up()) for secret in ("shpat_", "shpss_", "signed0123"))


def test_a_damaged_video_is_not_uploaded(pages):
    pages.world.publish()
    [mug] = (job for job in pages.shop.jobs() if (job.product_id, job.cut) == ("mug", "page"))
    pages.shop.pipeline.store.delete(mug.object_key)
    export_catalog(pages.shop.pipeline, "shop")
    deliver(pages.shop.pipeline, "shop")

    assert list(shown(pages)) == [LAMP] and "verify --repair" in status(pages).remarks()[0]


def test_a_file_in_place_of_the_shop_is_refused(pages):
    before = night(pages)

    with pytest.raises(PipelineError, match="no `product_id`"):
        pages.shop.import_(source=str(pages.shop.folder / "shop.csv"))
    assert shown(pages) == before
