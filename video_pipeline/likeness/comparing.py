"""Comparing frames from all through a clip with the shop's picture."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from PIL import Image

from video_pipeline.ads.subject import find_in_frames, find_in_picture
from video_pipeline.likeness.colour import colour_change
from video_pipeline.likeness.judgement import RECOGNISED, Judgement, Sighting, judgement_of
from video_pipeline.likeness.network import Network
from video_pipeline.likeness.overlay import Overlay
from video_pipeline.likeness.swaps import shows_stand_in
from video_pipeline.likeness.views import Indexes, Move, View
from video_pipeline.media.decoding import CorruptVideo, display_size, open_video, quarter_turns
from video_pipeline.media.images import decode_opaque, scaled_into

JUDGING_MEGABYTES = 250
# A look with the network takes about 0.6 ms for each patch. The picture needs one, and each frame at most one.
_FRAMES, _PATCHES = 8, 140
_LONGEST_SIDE = 640
# With this share of its patches intact, a frame shows the product. Props and background can make up a smaller share.
_ENOUGH_INTACT = 0.4
# What a smaller share adds to the resemblance that the network finds, which a hand or a new background lowers.
_INTACT_WEIGHT = 0.3
# In pixels: how far out of line an overlay may be when it rests on detail, and when it rests on the network.
_FINE_SLACK, _COARSE_SLACK = 3, 6
# In levels of 255, as the standard deviation over the frame.
_BLANK_CONTRAST = 2


def judge_clip(clip: Path, seconds: float, picture: bytes, weights: Path) -> Judgement:
    product = Product(picture, Network(weights))
    return judgement_of([product.look_for(frame, time) for time, frame in _sample(clip, seconds)])


class Product:
    """Follows the product from frame to frame by its detail, and asks the network where that fails."""

    def __init__(self, data: bytes, network: Network) -> None:
        picture = scaled_into(decode_opaque(data, _LONGEST_SIDE), (_LONGEST_SIDE, _LONGEST_SIDE))
        self._original = View.around(find_in_picture(picture.size, picture).box, picture, _PATCHES, network)
        self._network = network
        self._last_seen: Overlay | None = None

    def look_for(self, frame: Image.Image, seconds: float) -> Sighting:
        if self._last_seen:
            followed = Overlay.of(frame, self._original, self._last_seen.move)
            if followed.intact_share >= _ENOUGH_INTACT:
                return self._found_by_detail(seconds, followed)

        seen = View.around(find_in_frames(frame.size, [frame]).box, frame, _PATCHES, self._network)
        resemblance = _resemblance(self._original, seen)
        if move := Move.between(self._original, seen):
            overlay = Overlay.of(frame, self._original, move)
            if overlay.intact_share >= _ENOUGH_INTACT:
                return self._found_by_detail(seconds, overlay)
            resemblance = min(resemblance + _INTACT_WEIGHT * overlay.intact_share, 1)
            if resemblance >= RECOGNISED and overlay.visible.size:
                return self._found_by_network(seconds, overlay, seen, resemblance)

        is_blank = bool(np.asarray(frame.convert("L")).std() < _BLANK_CONTRAST)
        stand_in = seen.features.whole if shows_stand_in(frame, seen, self._original, self._last_seen) else None
        return Sighting(seconds, resemblance, is_blank=is_blank, stand_in=stand_in)

    def _found_by_detail(self, seconds: float, overlay: Overlay) -> Sighting:
        self._last_seen = overlay
        resemblance = float(np.interp(overlay.intact_share, (0, 1), (RECOGNISED, 1)))
        colour = colour_change(self._original.pixels, overlay.pixels, overlay.intact, _FINE_SLACK)
        return Sighting(seconds, resemblance, colour)

    def _found_by_network(self, seconds: float, overlay: Overlay, seen: View, resemblance: float) -> Sighting:
        """As when the product has turned, so that its detail no longer fits the picture."""
        self._last_seen = overlay
        colour = colour_change(self._original.pixels, overlay.pixels, self._uncovered(overlay, seen), _COARSE_SLACK)
        return Sighting(seconds, resemblance, colour)

    def _uncovered(self, overlay: Overlay, seen: View) -> Indexes:
        """The half that the network best recognises at its place in the frame, which leaves out what a hand covers."""
        places = overlay.move.of(self._original.centres[overlay.visible])
        is_near = abs(places[:, None] - seen.centres) < seen.patch_width
        alike = (self._original.features.patches[overlay.visible] @ seen.features.patches.T * is_near).max(axis=1)
        uncovered: Indexes = overlay.visible[alike >= np.median(alike)]
        return uncovered


def _resemblance(original: View, seen: View) -> float:
    """How well the product's patches are matched anywhere in the frame. Half may be covered or out of view."""
    alike = (original.features.patches[original.product] @ seen.features.patches.T).max(axis=1)
    return float(alike[alike >= np.median(alike)].mean())


def _sample(clip: Path, seconds: float) -> Iterator[tuple[float, Image.Image]]:
    """Frames at even steps, up to the last. The first is left out, as it is mostly the picture that we sent."""
    with open_video(clip) as (container, stream):
        # Frames that no other frame needs are often half of the decoding.
        stream.codec_context.skip_frame = "NONREF"
        frames = container.decode(stream)
        if (latest := next(frames, None)) is None:
            raise CorruptVideo("the video has no frames")
        start, upcoming = latest.time, next(frames, None)
        for step in range(1, _FRAMES + 1):
            while upcoming and upcoming.time - start <= seconds * step / _FRAMES:
                latest, upcoming = upcoming, next(frames, None)
            yield latest.time - start, _as_shown(latest, stream)


def _as_shown(frame: av.VideoFrame, stream: av.VideoStream) -> Image.Image:
    shown, turns = display_size(frame, stream), quarter_turns(frame)
    width, height = (max(2, round(side * _LONGEST_SIDE / max(shown))) for side in shown)
    stored = (height, width) if turns % 2 else (width, height)
    pixels = frame.reformat(*stored, "rgb24", interpolation="AREA", threads=1).to_ndarray()
    return Image.fromarray(np.rot90(pixels, turns))
