from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from video_pipeline.media.captions import Caption, burn_captions
from video_pipeline.media.encoding import planes
from video_pipeline.media.pan_zoom import choose_move, render_pan_zoom
from video_pipeline.media.verify import VideoInfo, review_reasons, verify_video
from video_pipeline_tests.media.samples import close, encoded, frames_of, product_shot, starts_fast


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("render") / "no suffix"
    render_pan_zoom(encoded(product_shot(product="#208040")), "1:1", "pad", 5, "seed", path)
    return path


def test_the_clip_is_what_ad_platforms_take(clip):
    assert verify_video(clip) == VideoInfo(720, 720, 5.0, has_audio=False, black=False, frozen=False)
    assert starts_fast(clip)
    assert clip.stat().st_size * 8 / 5 > 516_000


def test_a_captioned_clip_keeps_the_bit_rate(clip, tmp_path):
    burn_captions(clip, {tmp_path / "video": Caption("New in", "€9", "#111827", None, None, "en")})
    assert (tmp_path / "video").stat().st_size * 8 / 5 > 516_000


def test_colours_are_true_and_tagged_bt709(clip):
    frame = next(frames_of(clip))
    assert (frame.format.name, frame.colorspace, frame.color_primaries, frame.color_trc) == ("yuv420p", 1, 1, 1)
    assert close(frame.to_image().getpixel((360, 360)), (0x20, 0x80, 0x40), tolerance=3)


def test_the_move_does_not_shake(clip):
    darkness = (235.0 - planes(frame)[0] for frame in frames_of(clip))
    centres = np.array([[np.average(np.arange(720), weights=dark.sum(axis)) for axis in (0, 1)] for dark in darkness])
    assert abs(centres[-1] - centres[0]).max() > 15
    assert abs(np.diff(centres, n=2, axis=0)).max() < 0.3  # A move in whole pixels would reach 1.


@pytest.mark.parametrize("seed", "abc")
def test_no_corner_of_the_picture_leaves_the_frame(tmp_path, seed):
    picture = Image.new("RGB", (200, 200), "white")
    picture.paste("black", (4, 4, 196, 196))
    render_pan_zoom(encoded(picture), "1:1", "pad", 1, seed, tmp_path / "clip")
    for frame in frames_of(tmp_path / "clip"):
        luma = planes(frame)[0]
        assert min(luma[[0, -1]].min(), luma[:, [0, -1]].min()) > 200


@pytest.mark.parametrize("colour", ["#eec6ba", "#c5dae6"])
def test_a_plain_backdrop_has_no_stripes(tmp_path, colour):
    render_pan_zoom(encoded(Image.new("RGB", (9, 9), colour)), "1:1", "pad", 1, "seed", tmp_path / "clip")
    *_, last = frames_of(tmp_path / "clip")
    assert [np.ptp(plane) for plane in planes(last)] == [0, 0, 0]


def test_the_seed_decides_the_move():
    assert choose_move("a") == choose_move("a") != choose_move("b")


def test_a_dark_product_shot_passes_review(tmp_path):
    render_pan_zoom(encoded(product_shot("black", "#222222")), "1:1", "pad", 1, "seed", tmp_path / "clip")
    assert review_reasons(verify_video(tmp_path / "clip"), "1:1", 1) == []


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's /dev/full")
def test_a_full_disk_is_an_os_error():
    with pytest.raises(OSError, match="No space"):
        render_pan_zoom(encoded(product_shot()), "1:1", "pad", 1, "seed", Path("/dev/full"))
