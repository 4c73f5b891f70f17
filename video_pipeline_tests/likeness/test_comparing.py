"""What the check makes of single frames, with the real network."""

from copy import copy
from pathlib import Path
from unittest import mock

import pytest
from PIL import Image, ImageDraw, ImageOps

from video_pipeline.likeness.comparing import Product
from video_pipeline.likeness.judgement import RECOGNISED
from video_pipeline.likeness.network import Network
from video_pipeline.likeness.weights import Weights
from video_pipeline_tests.support.processes import ROOT

IMAGES = ROOT / "data" / "images"
SIZE = (400, 400)


def photo(name):
    return Image.open(IMAGES / f"{name}.jpg").convert("RGB").resize(SIZE)


def zoomed(frame, margin):
    return frame.resize(SIZE, box=(margin, margin, SIZE[0] - margin, SIZE[1] - margin))


def recoloured(frame):
    red, green, blue = frame.split()
    return Image.merge("RGB", (green, blue, red))


def emptied():
    frame = photo("mug")
    frame.paste(frame.crop((0, 0, 1, SIZE[1])).resize(SIZE))
    return frame


def swapped():
    frame = emptied()
    frame.paste(photo("headphones").resize((300, 300)), (50, 50))
    return frame


def behind_a_hand(skin):
    frame = swapped()
    for top in range(50, 350, 75):
        ImageDraw.Draw(frame).rounded_rectangle((50, top, 350, top + 75), 30, skin, "black", 3)
    frame.paste(skin, (340, 150, 400, 250))
    return frame


@pytest.fixture(scope="module")
def found_mug():
    product = Product((IMAGES / "mug.jpg").read_bytes(), Network(Weights(None).path()))
    product.look_for(photo("mug"), 0)
    return product


@pytest.fixture
def mug(found_mug):
    """It was in the frame before."""
    return copy(found_mug)


def test_a_slow_move_is_followed_without_the_network(mug):
    with mock.patch.object(Network, "features", side_effect=AssertionError):
        *_, last = (mug.look_for(zoomed(photo("mug"), margin), 1) for margin in (8, 16, 24, 32))
        other_colour = mug.look_for(recoloured(zoomed(photo("mug"), 32)), 2)

    assert min(last.resemblance, other_colour.resemblance) > 0.95
    assert last.colour_change < 0.3 < 1 < other_colour.colour_change


def test_a_product_that_has_turned_is_recognised_and_its_colour_still_counts(mug):
    turned = ImageOps.mirror(photo("mug")).rotate(10, fillcolor="white")

    same, other = (copy(mug).look_for(frame, 1) for frame in (turned, recoloured(turned)))

    assert min(same.resemblance, other.resemblance) >= RECOGNISED
    assert same.colour_change < 1 < other.colour_change


@pytest.mark.parametrize(
    ("make_frame", "is_stand_in"),
    [
        pytest.param(swapped, True, id="another thing at its place"),
        pytest.param(emptied, False, id="an empty scene"),
        pytest.param(lambda: behind_a_hand("#e8c0a8"), False, id="a pale hand"),
        pytest.param(lambda: behind_a_hand("#5a3828"), False, id="a dark hand"),
        pytest.param(lambda: ImageOps.invert(swapped()), False, id="a cutaway"),
        pytest.param(lambda: Image.new("RGB", SIZE), False, id="a fade"),
    ],
)
def test_only_a_swap_stands_in_for_the_product(mug, make_frame, is_stand_in):
    sighting = mug.look_for(make_frame(), 1)

    assert sighting.resemblance < RECOGNISED
    assert (sighting.stand_in is not None) == is_stand_in


def test_the_weights_are_mapped_and_then_let_go():
    """On the heap, they would stay with an idle child."""
    weights, maps = Weights(None).path().resolve(), Path("/proc/self/maps")
    before = maps.read_text().count(str(weights))

    network = Network(weights)
    assert maps.read_text().count(str(weights)) == before + 1
    del network
    assert maps.read_text().count(str(weights)) == before
