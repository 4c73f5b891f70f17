"""The real network, with its weights from the hub."""

import shutil

import numpy as np
import pytest
from PIL import Image

from video_pipeline.defs.metadata import video_metadata
from video_pipeline.delivery.export import export_catalog
from video_pipeline.likeness.colour import colour_change
from video_pipeline.likeness.judgement import PASS_MARK, VERSION, Sighting, judgement_of
from video_pipeline.likeness.network import Network
from video_pipeline.likeness.weights import FILE, NoWeights, Weights
from video_pipeline_tests.simulator import Animation
from video_pipeline_tests.support.processes import ROOT

IMAGES = ROOT / "data" / "images"


def test_with_default_settings_morphed_and_recoloured_clips_are_held_and_the_rest_published(sqlite_shop, atlas):
    shop = sqlite_shop.stock(4).buy_from(atlas)
    del shop.template["likeness"]
    shop.plan["destinations"] = {"base_url": "https://videos.example.com"}
    for product, picture in zip(shop.products, ("lamp", "mug", "headphones", "bottle"), strict=True):
        product["image_url"] = shutil.copy(IMAGES / f"{picture}.jpg", shop.folder).rpartition("/")[2]
    spoilt = {"A video of Product 3.": Animation.MORPH, "A video of Product 4.": Animation.RECOLOUR}
    atlas.animate = lambda prompt: spoilt.get(prompt, Animation.FAITHFUL)

    shop.run()
    export_catalog(shop.pipeline, "shop")

    lamp, mug, morphed, recoloured = shop.jobs()
    assert (set(shop.listed()), len(atlas.ledger)) == ({"SKU-1", "SKU-2"}, 4)
    assert (morphed.state, recoloured.state) == ("review", "review")
    assert "shape" in morphed.note and "colour" in recoloured.note
    assert min(morphed.worst_frame_seconds, recoloured.worst_frame_seconds) > 5
    assert max(morphed.likeness_score, recoloured.likeness_score) < PASS_MARK < mug.likeness_score
    metadata = video_metadata(lamp, shop.pipeline)
    assert (metadata["likeness_score"], metadata["likeness_version"]) == (lamp.likeness_score, VERSION)


def test_the_network_gives_what_the_reference_implementation_gives():
    """The values are from `Dinov2Model` of transformers, on PyTorch."""
    y, x = np.mgrid[:140, :196]
    picture = Image.fromarray((128 + 100 * np.sin(np.dstack([x / 9, y / 13, (x + y) / 17]))).astype(np.uint8))

    features = Network(Weights(None).path()).features(picture)

    assert features.whole[:4] == pytest.approx([-0.0403, 0.0388, 0.0052, -0.0114], abs=1e-3)
    assert features.patches[37, :4] == pytest.approx([-0.0429, 0.0687, -0.0054, -0.0923], abs=1e-3)


def test_other_weights_are_refused(tmp_path):
    (tmp_path / FILE).write_bytes(b"something else")

    with pytest.raises(NoWeights, match="is damaged or another version"):
        Weights(tmp_path).path()


FRAMES = {
    "P": Sighting(0, 0.95, colour_change=0.2),
    "r": Sighting(0, 0.95, colour_change=2),
    "x": Sighting(0, 0.3),
    "s": Sighting(0, 0.65, stand_in=np.array([1, 0])),
    "h": Sighting(0, 0.65, stand_in=np.array([0, 1])),
    " ": Sighting(0, 0.1, is_blank=True),
}


@pytest.mark.parametrize(
    ("frames", "doubt", "worst"),
    [
        pytest.param("PPxxxxPP", None, None, id="a cutaway"),
        pytest.param("PPshPPPP", None, None, id="a hand passes"),
        pytest.param("PPPrPPPP", None, None, id="a flash"),
        pytest.param("PPPPPPP ", None, None, id="a fade"),
        pytest.param("PPPPPPPs", "by the end", 7, id="a late morph"),
        pytest.param("PPPPPPs ", "by the end", 6, id="a morph before a fade"),
        pytest.param("PPPssPPP", "stands in", 3, id="a look-alike"),
        pytest.param("PPPsxPPP", None, None, id="a look-alike in one frame"),
        pytest.param("PPPPPPPr", "colour", 7, id="a late recolouring"),
        pytest.param("PPrrPPPP", "colour", 2, id="a passing recolouring"),
        pytest.param("PxxxxxxP", "little of the clip", 6, id="hardly there"),
        pytest.param("        ", "little of the clip", 7, id="blank"),
    ],
)
def test_what_the_frames_add_up_to(frames, doubt, worst):
    judgement = judgement_of([FRAMES[frame]._replace(seconds=seconds) for seconds, frame in enumerate(frames)])

    assert (judgement.score < PASS_MARK) == bool(judgement.doubt) == bool(doubt)
    if doubt:
        assert doubt in judgement.doubt and judgement.worst_frame_seconds == worst


@pytest.mark.parametrize(("colour", "is_allowed"), [("#f04040", True), ("#d83a3a", True), ("#f08020", False)])
def test_a_narrow_product_that_is_slightly_out_of_line_keeps_its_colour(colour, is_allowed):
    original, seen = Image.new("RGB", (70, 70), "#304048"), Image.new("RGB", (70, 70), "#304048")
    original.paste("#f04040", (21, 0, 35, 70))
    seen.paste(colour, (24, 0, 38, 70))
    on_the_product = np.flatnonzero(np.isin(np.arange(25) % 5, (1, 2)))

    assert (colour_change(original, seen, on_the_product, slack=3) < 1) == is_allowed
