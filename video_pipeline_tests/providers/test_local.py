from video_pipeline.media.verify import review_reasons, verify_video
from video_pipeline.plan.model import ProviderOptions
from video_pipeline.providers.local import Local
from video_pipeline_tests.providers.account import Account


def test_any_worker_renders_a_clip_that_passes_review(tmp_path):
    sender, collector = Local(ProviderOptions(), frozenset()), Local(ProviderOptions(), frozenset())
    account = Account(sender, "pan-zoom", tmp_path / "clip.mp4")
    order = account.order(seconds=1, aspect_ratio="1:1")
    accepted = sender.submit(sender.prepare(order))
    assert collector.submit(collector.prepare(order)) == accepted
    generated = collector.poll(accepted.remote_id, order)
    collector.download(generated, order, account.target)
    assert generated.usd == 0
    assert review_reasons(verify_video(account.target), "1:1", 1) == []
