"""For tests of what happens to ads, not of how they look: each is a tiny video that differs as the real one would."""

from contextlib import contextmanager
from unittest import mock

from video_pipeline.hashing import sha256, sha256_of_file
from video_pipeline.worker.steps import render
from video_pipeline_tests.simulator.videos import unique_video


@contextmanager
def drawing_no_ads():
    in_child = render.run_in_child

    def run(function, *arguments, **limits):
        if function is not render.render_ads:
            return in_child(function, *arguments, **limits)
        ads, materials = arguments
        for path, ad in ads.items():
            path.write_bytes(unique_video(ad.aspect_ratio, 1, sha256(f"{ad}{sha256_of_file(materials.clip)}")))
        return None

    with mock.patch.object(render, "run_in_child", run):
        yield
