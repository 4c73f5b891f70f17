from video_pipeline.worker.pacing import Pacing


def poll_times(pacing, until):
    times = [pacing.next_poll_in("kind", 0, shortest=1)]
    while times[-1] < until:
        times.append(times[-1] + pacing.next_poll_in("kind", times[-1], shortest=1))
    return times


def test_polls_thin_out_while_nothing_is_known():
    times = poll_times(Pacing(), until=3600)

    assert times[:3] == [1, 2, 3]
    assert len(times) < 50


def test_polls_gather_around_the_time_that_clips_have_taken():
    pacing = Pacing()
    for seconds in range(95, 105):
        pacing.observe("kind", seconds)

    times = poll_times(pacing, until=100)

    assert 70 < times[0] < 95
    assert times[-1] < 105
    assert len(times) < 10
