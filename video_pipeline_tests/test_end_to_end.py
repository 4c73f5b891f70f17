"""A catalog becomes verified videos, on each database and each store."""

from video_pipeline.hashing import sha256


def test_locales_that_share_a_prompt_share_a_clip(shop, atlas):
    shop.stock(4).buy_from(atlas).plan.update(locales=["en-IE", "it-IT", "de-DE"], aspect_ratios=["9:16", "1:1"])

    assert shop.run() == {"complete": 24}

    assert len(atlas.ledger) == 8
    billed = {bill.remote_id: bill for bill in atlas.ledger}
    for job in shop.jobs():
        [attempt] = job.attempts
        assert shop.pipeline.store.read(job.object_key) == billed[attempt.remote_id].video
        assert job.sha256 == sha256(billed[attempt.remote_id].video)
        assert billed[attempt.remote_id].aspect_ratio == job.aspect_ratio


def test_captioned_videos_on_s3(postgres, s3, atlas, sqlite_shop):
    shop = sqlite_shop.buy_from(atlas)
    shop.env.update(VIDEO_PIPELINE_DATABASE_URL=postgres.new_database(), VIDEO_PIPELINE_STORAGE=s3.new_storage())
    shop.template["captions"] = {"footer": "{{ product.price }}"}

    assert shop.run() == {"complete": 2}

    for job in shop.jobs():
        assert job.uri.startswith("s3://") and job.uri != job.clip_uri
        assert sha256(shop.pipeline.store.read(job.object_key)) == job.sha256
