"""Telling a swap from a cutaway, a hand or an empty scene, in a frame that does not show the product."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from video_pipeline.ads.subject import border_of
from video_pipeline.likeness.network import Floats
from video_pipeline.likeness.overlay import Overlay, amount_of_detail
from video_pipeline.likeness.views import Move, View

# Under this likeness of the wholes, a frame shows another kind of thing than the picture.
_SAME_KIND = 0.47
_THUMBNAIL_SIZE = (64, 64)
# In levels of 255.
_NOISE = 12
# Shares of the frame's border. A wrist changes more than the first, and a cut more than the second.
_WRIST, _CUT = 0.012, 0.2
# Pale and dark skin share a hue. These bound hue, saturation and value, in levels of 255.
_SKIN_FROM, _SKIN_TO = (0, 41, 41), (27, 189, 255)
# As a share of all that has changed.
_LEAST_SKIN = 0.3
# As a share of the product's. A bare wall or table has less.
_LEAST_DETAIL = 0.22
# The place's share of the network's attention, less its share of the view. A busy background gets nothing extra.
_LEAST_EXTRA_ATTENTION = 0.08


def shows_stand_in(frame: Image.Image, seen: View, original: View, last_seen: Overlay | None) -> bool:
    """In the product's own scene, that is any object at its place. In another, it must be of the product's kind."""
    is_same_kind = bool(original.features.whole @ seen.features.whole > _SAME_KIND)
    if not last_seen:
        return is_same_kind
    before, after = (each.resize(_THUMBNAIL_SIZE, Image.Resampling.BOX) for each in (last_seen.frame, frame))
    has_changed = _differences(before, after) > _NOISE
    share_of_border = border_of(has_changed.astype(np.float32)).mean()
    if share_of_border > _CUT:
        return is_same_kind
    if share_of_border > _WRIST and _is_skin(after)[has_changed].mean() > _LEAST_SKIN:
        return False
    move = last_seen.move
    return _has_detail(frame, original, move) and (is_same_kind or _draws_attention(seen, original, move))


def _differences(before: Image.Image, after: Image.Image) -> Floats:
    """Beyond what a slight move of the camera explains."""
    nearby = before.filter(ImageFilter.MinFilter(3)), before.filter(ImageFilter.MaxFilter(3))
    lowest, highest, now = (np.asarray(each, np.float32) for each in (*nearby, after))
    differences: Floats = np.maximum(lowest - now, now - highest).max(axis=2)
    return differences


def _is_skin(picture: Image.Image) -> NDArray[np.bool_]:
    colours = np.asarray(picture.convert("HSV"))
    return np.asarray(((colours >= _SKIN_FROM) & (colours <= _SKIN_TO)).all(axis=2))


def _has_detail(frame: Image.Image, original: View, move: Move) -> bool:
    """At the place that the move gives the product."""
    own, there = (amount_of_detail(each, original.product) for each in (original.pixels, move.undone(frame, original)))
    return there > _LEAST_DETAIL * own


def _draws_attention(seen: View, original: View, move: Move) -> bool:
    """To the place that the move gives the product."""
    distances = abs(move.of(original.centres[original.product])[:, None] - seen.centres)
    is_at_place = distances.min(axis=0) < max(seen.patch_width, original.patch_width * abs(move.factor))
    return bool(seen.features.attention[is_at_place].sum() - is_at_place.mean() > _LEAST_EXTRA_ATTENTION)
