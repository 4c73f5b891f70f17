from dataclasses import replace
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from video_pipeline.media.caption_drawing import INK, WHITE, text_colour_on
from video_pipeline.media.caption_layout import frame_shape
from video_pipeline.media.captions import Caption, burn_captions, draw_caption, fits
from video_pipeline.media.contact_sheet import Tile, contact_sheet
from video_pipeline.media.images import frame_size, ratio_value
from video_pipeline.media.verify import verify_video
from video_pipeline_tests.media.samples import (
    block_font,
    close,
    encoded,
    frames_of,
    product_shot,
    starts_fast,
    write_clip,
)

RATIOS = ["2:5", "9:16", "4:5", "1:1", "16:9", "5:2"]
LAMP = Caption("New in: Arc Desk Lamp", "89,00\xa0€", "#d9480f", None, encoded(product_shot(size=(300, 60))), "de-DE")
JAPANESE = "新登場：ワイヤレスノイズキャンセリングヘッドホン"
FITTING = {
    "usual": LAMP,
    "german": replace(LAMP, headline="Neu: Doppelwandige Edelstahl-Isoliertrinkflasche mit Bambusschraubverschluss"),
    "japanese": replace(LAMP, headline=JAPANESE, footer="￥980", font=block_font(JAPANESE + "￥980"), locale="ja-JP"),
    "widest": replace(LAMP, headline="Wide words " * 5, footer="CHF\xa0299.00"),
    "long footer": replace(LAMP, footer="Dès 1\u202f299,00\xa0€, livraison offerte jusqu’au 31 mai"),
    "headline only": replace(LAMP, footer="", logo=None),
    "footer only": replace(LAMP, headline=""),
}
TOO_LONG = {
    "headline": replace(LAMP, headline="A very long name " * 30),
    "word": replace(LAMP, headline="W" * 90),
    "footer": replace(LAMP, footer="Terms apply. " * 40),
}
SCENE = product_shot("#3070b0", "#f0d040", size=(320, 240))


@pytest.mark.parametrize("ratio", RATIOS)
@pytest.mark.parametrize("caption", [*FITTING.values(), *TOO_LONG.values()], ids=[*FITTING, *TOO_LONG])
def test_captions_stay_in_the_safe_area_whether_they_fit_or_not(ratio, caption):
    assert fits(caption, ratio) == (caption in FITTING.values())
    width, height = frame_size(ratio)
    solid = draw_caption((width, height), caption).getchannel("A").point(lambda alpha: alpha > 128)
    left, top, right, bottom = solid.getbbox()
    safe = frame_shape(ratio_value(ratio)).safe_area
    assert min(left, width - right) >= width * safe.sides - 1
    assert top >= height * safe.top - 1
    assert height - bottom >= height * safe.bottom - 1


@pytest.mark.parametrize("ratio", RATIOS)
def test_the_usual_caption_leaves_the_middle_to_the_product(ratio):
    width, height = frame_size(ratio)
    middle = (width // 2 - 180, height // 2 - 200, width // 2 + 180, height // 2 + 200)
    assert draw_caption((width, height), LAMP).crop(middle).getchannel("A").getextrema()[1] < 32


def test_an_empty_caption_draws_nothing():
    assert draw_caption((720, 720), replace(LAMP, headline=" ", footer="", logo=None)).getbbox() is None


@pytest.mark.parametrize(("brand", "text"), [("#111827", WHITE), ("#d9480f", WHITE), ("#ffd43b", INK), (WHITE, INK)])
def test_text_contrasts_with_the_brand_colour(brand, text):
    assert text_colour_on(brand) == text


def assert_shows(video: Path, scene: Image.Image, caption: Caption):
    *_, last = frames_of(video)
    overlay = draw_caption((last.width, last.height), caption)
    expected = Image.alpha_composite(scene.resize(overlay.size).convert("RGBA"), overlay).convert("RGB")
    # Averaged over blocks, because 4:2:0 blurs the colour of thin strokes.
    assert close(np.asarray(last.to_image().reduce(8)), np.asarray(expected.reduce(8)), tolerance=20)


def test_each_target_gets_its_own_caption_and_the_clips_timing(tmp_path):
    clip = write_clip(tmp_path / "clip", [SCENE] * 6, times=[0, 1, 2, 5, 6, 7])
    targets = {tmp_path / "a": LAMP, tmp_path / "b": replace(LAMP, headline="Neu", color="#10c040")}
    burn_captions(clip, targets)
    for video, caption in targets.items():
        assert_shows(video, SCENE, caption)
        assert [frame.time for frame in frames_of(video)] == [frame.time for frame in frames_of(clip)]
        assert verify_video(video).seconds == pytest.approx(8 / 12, abs=0.001)
        assert starts_fast(video)


@pytest.mark.parametrize(
    ("size", "options"),
    [
        ((321, 241), {"pixel_format": "yuv444p"}),
        ((320, 240), {"pixel_format": "yuvj420p"}),
        ((320, 240), {"pixel_format": "yuv420p10le"}),
        ((320, 240), {"pixel_format": "rgb24", "codec": "png", "format": "mov"}),
        ((320, 240), {"rotation": 90}),
        ((320, 240), {"rotation": -90}),
    ],
    ids=str,
)
def test_unusual_clips_come_out_as_they_play(tmp_path, size, options):
    scene = SCENE.resize(size)
    scene.paste("white", (0, 0, 64, 64))
    burn_captions(write_clip(tmp_path / "clip", [scene] * 3, **options), {tmp_path / "video": LAMP})
    assert_shows(tmp_path / "video", scene.rotate(options.get("rotation", 0), expand=True), LAMP)


def sound_of(path: Path) -> np.ndarray:
    with av.open(str(path)) as container:
        assert container.streams.audio[0].codec_context.name == "aac"
        return np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])


def test_aac_sound_is_copied_to_every_target(tmp_path):
    clip = write_clip(tmp_path / "clip", [SCENE] * 12, audio="aac")
    burn_captions(clip, {tmp_path / "a": LAMP, tmp_path / "b": LAMP})
    assert all(np.array_equal(sound_of(tmp_path / name), sound_of(clip)) for name in "ab")


def test_other_sound_becomes_aac(tmp_path):
    clip = write_clip(tmp_path / "clip", [SCENE] * 12, audio="pcm_s16le", format="mov")
    burn_captions(clip, {tmp_path / "a": LAMP, tmp_path / "b": LAMP})
    for sound in (sound_of(tmp_path / name) for name in "ab"):
        assert len(sound) == pytest.approx(48_000, abs=1024)
        assert sound.max() > 0.3


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's /dev/full")
def test_a_full_disk_is_not_blamed_on_the_clip(tmp_path):
    with pytest.raises(OSError, match="No space"):
        burn_captions(write_clip(tmp_path / "clip", [SCENE] * 3), {Path("/dev/full"): LAMP})


def test_a_contact_sheet_wraps_and_shows_every_frame():
    colours = [(40 * number, 0, 200) for number in range(6)]
    tiles = [Tile(Image.new("RGB", (720, 720), colour), "Lamp", "Slow orbit. " * 200, None) for colour in colours]
    sheet = contact_sheet(tiles)
    areas = {colour: area for area, colour in sheet.getcolors(10_000)}
    assert [areas[colour] for colour in colours] == [480 * 480] * 6
    assert sheet.width <= 1800
