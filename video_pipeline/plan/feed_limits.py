"""What each ad platform accepts, from its published help. Platforms move these without notice."""

from dataclasses import dataclass
from math import inf

from video_pipeline.plan.model import Platform, VideoChoice


@dataclass(frozen=True)
class FeedLimits:
    shortest_seconds: float = 0
    longest_seconds: float = inf
    most_megabytes: float = inf
    least_kbps: float = 0
    least_frames: tuple[tuple[int, int], ...] = ((0, 0),)
    """A frame must cover one of these."""

    def refusal(self, seconds: float, frame: tuple[int, int] | None, size_bytes: int | None = None) -> str | None:
        """Why the platform would refuse such a video. What is not known yet is not judged."""
        if not self.shortest_seconds <= round(seconds, 1) <= self.longest_seconds:
            return f"it takes {self.shortest_seconds:g} to {self.longest_seconds:g} seconds"
        if frame and not any(frame[0] >= width and frame[1] >= height for width, height in self.least_frames):
            return "it takes at least " + " or ".join(f"{width}x{height}" for width, height in self.least_frames)
        if size_bytes and size_bytes > self.most_megabytes * 10**6:
            return f"it takes {self.most_megabytes:g} MB at most"
        if size_bytes and size_bytes * 8 / 1000 <= self.least_kbps * seconds:
            return f"it takes only videos of over {self.least_kbps:g} kbps"
        return None


FEED_LIMITS: dict[Platform, FeedLimits] = {
    "google": FeedLimits(6, 240, 500),
    "meta": FeedLimits(most_megabytes=200),
    "tiktok": FeedLimits(5, 60, 100, least_kbps=516, least_frames=((540, 960), (640, 640), (960, 540))),
}


def is_chosen(choice: VideoChoice, template: str, variant: str, aspect_ratio: str) -> bool:
    pairs = ((template, choice.templates), (variant, choice.variants), (aspect_ratio, choice.aspect_ratios))
    return all(not chosen or value in chosen for value, chosen in pairs)
