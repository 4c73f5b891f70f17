"""Rendering and captioning beside the ffmpeg command, with the same encoder settings and one clip on each core."""

import os
import subprocess
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.harness.lab import require, scratch_folder
from benchmarks.harness.meters import stopwatch
from benchmarks.harness.processes import Child
from benchmarks.harness.report import compared, print_figures
from video_pipeline.media.captions import Caption, burn_captions, draw_caption, encoding_like
from video_pipeline.media.encoding import BASE_BIT_RATE, X264_OPTIONS
from video_pipeline.media.images import fit_to_size, frame_size
from video_pipeline.media.pan_zoom import CLOSEST_VIEW, DRIFT, FRAME_RATE, choose_move, render_pan_zoom
from video_pipeline.media.verify import verify_video

Contenders = dict[str, Callable[[], None]]

DATA = Path(__file__).parent.parent / "data"
PICTURES = sorted((DATA / "images").glob("*.jpg"))
ASPECT_RATIO = "9:16"
SECONDS = 6
COPY = {
    "en-IE": ("New in: Arc Desk Lamp", "€89.00"),
    "it-IT": ("Novità: Arc Desk Lamp", "89,00\xa0€"),
    "de-DE": ("Neu: Arc Desk Lamp", "89,00\xa0€"),
}


def measure(lab):
    clips = lab.size(len(PICTURES), quick=2)
    tasks = {
        "local_render": (f"Local render of {clips} clips", clips),
        "captions": (f"Captions for {clips} clips in {len(COPY)} locales", clips * len(COPY)),
    }
    for task, (title, videos) in tasks.items():
        contenders = {name: partial(_run, task, name, clips, videos) for name in ("video-pipeline", "ffmpeg")}
        found = lab.medians(contenders, rounds=3)
        print_figures(title, found, rate="videos/s", wall="wall s", cpu="CPU s")
        yield compared(title, "videos/s", *(each["rate"] for each in found.values()), "ffmpeg", at_least=1.5)


def _run(task, contender, clips, videos):
    with scratch_folder() as folder:
        figures = Child(folder, {}, f"{__name__}:timed", task=task, contender=contender, clips=clips).result()
        made = [verify_video(folder / name) for name in figures.pop("made")]
    shapes = [(video.width, video.height, round(video.seconds)) for video in made]
    require(f"the videos of {contender}", shapes, [(*frame_size(ASPECT_RATIO), SECONDS)] * videos)
    return figures | {"rate": videos / figures["wall"]}


def timed(task, contender, clips):
    scratch = Path.cwd()
    work = {"local_render": local_render, "captions": captions}[task](scratch, PICTURES[:clips])[contender]
    inputs = set(scratch.glob("*.mp4"))
    with stopwatch() as figures:
        work()
    return figures | {"made": [path.name for path in set(scratch.glob("*.mp4")) - inputs]}


def local_render(scratch: Path, pictures: list[Path]) -> Contenders:
    """ffmpeg is handed its pictures already padded; our time includes the padding."""
    width, height = frame_size(ASPECT_RATIO)
    scene_size = round(width / CLOSEST_VIEW), round(height / CLOSEST_VIEW)
    commands = []
    for picture in pictures:
        scene = scratch / f"{picture.stem}.bmp"
        fit_to_size(picture.read_bytes(), scene_size, "pad", share=CLOSEST_VIEW - 2 * DRIFT).save(scene)
        filters = _zoompan(seed=picture.stem, size=f"{width}x{height}")
        commands.append(["-i", scene, "-vf", filters, *_output(scratch / f"{picture.stem}-ffmpeg.mp4", BASE_BIT_RATE)])
    return {
        "video-pipeline": partial(_on_all_cores, partial(_render, scratch), pictures),
        "ffmpeg": partial(_on_all_cores, _ffmpeg, commands),
    }


def captions(scratch: Path, pictures: list[Path]) -> Contenders:
    """ffmpeg is handed its captions drawn and cropped; our time includes the drawing."""
    clips = [_render(scratch, picture) for picture in pictures]
    logo = (DATA / "logo.png").read_bytes()
    texts = {locale: Caption(*copy, "#111827", None, logo, locale) for locale, copy in COPY.items()}

    inputs: list[str | Path] = []
    filters = [f"[0:v]split={len(texts)}" + "".join(f"[clip{number}]" for number in range(len(texts)))]
    for number, (locale, caption) in enumerate(texts.items()):
        overlay = draw_caption(frame_size(ASPECT_RATIO), caption)
        left, top, right, bottom = overlay.getbbox() or (0, 0, *overlay.size)
        overlay.crop((left, top, right, bottom)).save(scratch / f"{locale}.png")
        inputs += ["-i", scratch / f"{locale}.png"]
        filters.append(f"[{number + 1}:v]scale=out_color_matrix=bt709,format=yuva420p[caption{number}]")
        filters.append(f"[clip{number}][caption{number}]overlay={left}:{top}[{locale}]")

    def command(clip: Path) -> list[str | Path]:
        arguments = ["-threads", "1", "-i", clip, *inputs, "-filter_complex", ";".join(filters)]
        for locale in texts:
            target = scratch / f"{clip.stem}-{locale}-ffmpeg.mp4"
            arguments += ["-map", f"[{locale}]", *_output(target, encoding_like(clip).bit_rate)]
        return arguments

    def burn(clip: Path) -> None:
        burn_captions(clip, {scratch / f"{clip.stem}-{locale}.mp4": caption for locale, caption in texts.items()})

    return {
        "video-pipeline": partial(_on_all_cores, burn, clips),
        "ffmpeg": partial(_on_all_cores, _ffmpeg, [command(clip) for clip in clips]),
    }


def _render(scratch: Path, picture: Path) -> Path:
    target = scratch / f"{picture.stem}.mp4"
    render_pan_zoom(picture.read_bytes(), ASPECT_RATIO, "pad", SECONDS, picture.stem, target)
    return target


def _zoompan(seed: str, size: str) -> str:
    """The same move. zoompan crops at whole pixels, so it shakes unless the picture is first enlarged, as ours is."""
    start, end = choose_move(seed)
    frames = SECONDS * FRAME_RATE
    time = f"(on/{frames - 1})"
    progress = f"({time}+{time}*{time}*(3-2*{time}))/2"
    x, y, extent = (
        f"({a}+({b - a})*{progress})" for a, b in ((start.x, end.x), (start.y, end.y), (start.extent, end.extent))
    )
    return (
        "scale=4*iw:4*ih:out_color_matrix=bt709,format=yuv420p,"
        f"zoompan=z=1/{extent}:x=iw*({x}-0.5/zoom):y=ih*({y}-0.5/zoom):d={frames}:s={size}:fps={FRAME_RATE}"
    )


def _output(target: Path, bit_rate: int) -> list[str | Path]:
    x264 = [word for name, value in X264_OPTIONS.items() for word in (f"-{name}", value)]
    tags = ["-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc", "bt709"]
    return ["-c:v", "libx264", *x264, "-b:v", str(bit_rate), "-threads", "1", *tags, "-movflags", "+faststart", target]


def _ffmpeg(arguments: list[str | Path]) -> None:
    subprocess.run(["ffmpeg", "-nostdin", "-loglevel", "error", "-y", *arguments], check=True)


def _on_all_cores(work: Callable[..., object], items: Iterable[object]) -> None:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(work, items))
