"""How far a product's colour has changed, beyond what other light would do. The network hardly sees colour."""

import numpy as np
from PIL import Image, ImageChops

from video_pipeline.likeness.network import PATCH_SIDE, Floats
from video_pipeline.likeness.views import Indexes

# In CIELAB, where about 2 is just visible. It is of single patches, after allowing for the light.
_MOST_DIFFERENCE = 11
# So a change must reach 30% of the patches, which a shadow or a reflection seldom does.
_PERCENTILE = 70
# What light may do, as logarithms of the factor on the levels.
_DARKEST, _BRIGHTEST, _STRONGEST_CAST = -0.45, 0.33, 0.13
_WARMER = np.array([1, 0, -1])
# Keeps noise in the blacks from counting as a large factor.
_BLACK_LEVEL = 10
# In pixels. With coarser steps, the edge of a narrow, vivid product would count as another colour.
_SLIP_STEP = 3
_XYZ_OF_RGB = np.array([[0.4339, 0.3762, 0.1899], [0.2126, 0.7152, 0.0722], [0.0178, 0.1095, 0.8728]])


def colour_change(original: Image.Image, laid_over: Image.Image, patches: Indexes, slack: int) -> float:
    """In these patches of two pictures that are aligned to within `slack` pixels. 1 is the most that is allowed."""
    before, after = _patch_colours(original)[patches], _patch_colours(laid_over)[patches]
    expected = _lab(_relit(before, after))
    slips = range(-slack, slack + 1, _SLIP_STEP)
    slipped = (ImageChops.offset(laid_over, across, down) for down in slips for across in slips)
    differences = [np.linalg.norm(_lab(_patch_colours(each)[patches]) - expected, axis=1) for each in slipped]
    return float(np.percentile(np.min(differences, axis=0), _PERCENTILE) / _MOST_DIFFERENCE)


def _patch_colours(picture: Image.Image) -> Floats:
    return np.asarray(picture.reduce(PATCH_SIDE), np.float32).reshape(-1, 3)


def _relit(before: Floats, after: Floats) -> Floats:
    """As near to `after` as brighter, darker, warmer or colder light brings it."""
    gains = np.median(np.log((after + _BLACK_LEVEL) / (before + _BLACK_LEVEL)), axis=0)
    exposure = np.clip(gains.mean(), _DARKEST, _BRIGHTEST)
    cast = np.clip(gains @ _WARMER / 2, -_STRONGEST_CAST, _STRONGEST_CAST)
    relit: Floats = (before + _BLACK_LEVEL) * np.exp(exposure + cast * _WARMER) - _BLACK_LEVEL
    return relit.clip(0, 255)


def _lab(srgb: Floats) -> Floats:
    levels = srgb / 255
    xyz = np.where(levels > 0.04045, ((levels + 0.055) / 1.055) ** 2.4, levels / 12.92) @ _XYZ_OF_RGB.T
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116).T
    return np.column_stack([116 * y - 16, 500 * (x - y), 200 * (y - z)])
