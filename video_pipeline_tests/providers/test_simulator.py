"""The crash tests and benchmarks judge by the simulator, so its own measures and hooks are checked here."""

import pytest

from video_pipeline.errors import PipelineError
from video_pipeline.media.verify import review_reasons, verify_video
from video_pipeline.providers.contract import Unknown
from video_pipeline_tests.simulator import Fault, simulate

pytestmark = pytest.mark.parametrize("name", ["atlas"])


@pytest.mark.parametrize("aspect_ratio", ["9:16", "1:1", "4:5", "21:9"])
def test_its_videos_pass_review_and_differ(sim, account, aspect_ratio):
    videos = {account.collect(account.submit(aspect_ratio=aspect_ratio).remote_id) for _ in range(2)}
    assert len(videos) == 2
    assert review_reasons(verify_video(account.target), aspect_ratio, sim.seconds) == []


@pytest.mark.parametrize("aspect_ratio", ["9:16", "1:1"])
@pytest.mark.parametrize("fault", [Fault.TRUNCATED_VIDEO, Fault.CORRUPT_VIDEO])
def test_a_damaged_video_downloads_cleanly_and_fails_verification(sim, account, fault, aspect_ratio):
    sim.inject(fault)
    video = account.collect(account.submit(aspect_ratio=aspect_ratio).remote_id)
    assert (len(video) == len(sim.ledger[0].video)) == (fault is Fault.CORRUPT_VIDEO)
    with pytest.raises(PipelineError):
        verify_video(account.target)


def test_events_come_on_the_right_side_of_the_bill(sim, account):
    events = []
    sim.on_event = lambda event: events.append((event, len(sim.ledger)))
    account.collect(account.submit().remote_id)
    assert events == [("upload", 0), ("submit_received", 0), ("submit_billed", 1), ("poll", 1), ("mid_download", 1)]


def test_a_hook_can_drop_a_submit_unbilled(sim, account):
    sim.on_event = lambda event: False
    assert isinstance(account.submit(), Unknown)
    assert not sim.ledger


def test_only_unfinished_jobs_count_as_in_flight(sim, account):
    for sim.generation_seconds in (0, 0, 60, 60, 60):
        account.submit()
    assert sim.peak_in_flight == 3


def test_fault_rates_repeat_with_the_seed(name):
    def strikes(seed):
        sim = simulate(name, seed)
        sim.fault_rates = {Fault.LOST_REPLY: 0.3}
        return [sim.strikes(Fault.LOST_REPLY) for _ in range(200)]

    assert strikes(1) == strikes(1) != strikes(2)
    assert 40 < sum(strikes(1)) < 80
