"""What a plan's ads would look like. Nothing is bought, and the ledger is not touched."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from video_pipeline.ads.contact_sheet import Tile, contact_sheet
from video_pipeline.ads.description import Ad, Scene, ad_from
from video_pipeline.ads.rendering import RENDERING_MEGABYTES, Materials, render_ads
from video_pipeline.ads.safe_zones import safe_box
from video_pipeline.ads.stills import scene_still, with_safe_box
from video_pipeline.errors import PipelineError, did_you_mean
from video_pipeline.findings import Action, Finding
from video_pipeline.imports.changes import compare
from video_pipeline.imports.compiling import compile_plan
from video_pipeline.imports.draft import read_draft
from video_pipeline.imports.expansion import PlannedJob
from video_pipeline.imports.importing import Trial
from video_pipeline.media.children import run_in_child
from video_pipeline.pipeline import Pipeline
from video_pipeline.plan.model import Plan
from video_pipeline.plan.values import locale_code
from video_pipeline.settings import Settings
from video_pipeline.storage.keys import image_key

# More would make a sheet too tall to look through.
_MOST_TILES = 72


@dataclass(frozen=True)
class Preview:
    sheet: Image.Image
    shown: int
    videos: int
    findings: list[Finding]
    """Those about the chosen products."""
    rendered: list[Path]


def preview_plan(
    settings: Settings,
    plan: Plan,
    chosen: Trial,
    locales: Sequence[str] = (),
    source: str | None = None,
    videos: Path | None = None,
) -> Preview:
    """The ads on the sheet are rendered whole into the folder `videos`, if one is given."""
    compiled = compile_plan(chosen.narrow(plan))
    if codes := {locale_code(code) for code in locales}:
        for unknown in codes.difference(plan.locales):
            hint = did_you_mean(unknown, plan.locales) or f" It has {', '.join(plan.locales)}."
            raise PipelineError(f"the plan has no locale `{unknown}`.{hint}")
        compiled.recipes = [recipe for recipe in compiled.recipes if recipe.locale in codes]
    with TemporaryDirectory() as folder:
        # A throwaway state lets the import's own code fetch the pictures.
        throwaway = settings.model_copy(update={"home": Path(folder), "database_url": None, "storage": None})
        with Pipeline.open(throwaway) as pipeline:
            draft = read_draft(pipeline, compiled, source, keep=True)
            with pipeline.database.read() as tx:
                changes = compare(tx, draft, None)
            jobs = list(changes.jobs())
            findings = [*draft.findings, *(each for product in changes.products for each in product.planned.findings)]
            if not jobs:
                raise PipelineError(f"there is nothing to preview: {_first_obstacle(findings)}")
            ads = _first_ads(jobs)
            pictures = {each for _, ad in ads for each in ad.pictures}
            files = compiled.brand_files.by_hash | {each: pipeline.store.read(image_key(each)) for each in pictures}
    prompts = {request: json.loads(clip.request)["prompt"] for request, clip in changes.clips.items()}
    tiles = [tile for job, ad in ads for tile in _tiles(job, ad, prompts[job.request_hash], files)]
    rendered = {videos / f"{job.key}.mp4": ad for job, ad in ads} if videos else {}
    if videos:
        videos.mkdir(parents=True, exist_ok=True)
        run_in_child(render_ads, rendered, Materials(None, files), seconds=1800, megabytes=RENDERING_MEGABYTES)
    products = {*chosen.skus, *(job.offer.product.id for job in jobs)}
    own = [finding for finding in findings if finding.product_id in products or finding.field == "select.ids"]
    return Preview(contact_sheet(tiles), len(ads), len(jobs), own, list(rendered))


def _first_ads(jobs: list[PlannedJob]) -> list[tuple[PlannedJob, Ad]]:
    """As many as the sheet holds."""
    ads, tiles = [], 0
    for job in jobs:
        ad = _without_clip(job)
        tiles += len(ad.scenes)
        if tiles > _MOST_TILES:
            break
        ads.append((job, ad))
    return ads


def _without_clip(job: PlannedJob) -> Ad:
    """The job's ad, with motion over the main picture in the clip's place."""
    ratio, locale, template = job.aspect_ratio, job.recipe.locale, job.recipe.template
    bare = Ad(ratio, locale, safe_box(ratio), (Scene("clip"),), crop=template.fit == "crop")
    ad = ad_from(json.loads(job.captions), ratio, locale) if job.captions else bare
    scenes = (
        scene._replace(show="picture", seconds=scene.seconds or template.seconds, picture=job.offer.image_sha256)
        if scene.show == "clip"
        else scene
        for scene in ad.scenes
    )
    return ad._replace(scenes=tuple(scenes), generated=False, signer=None)


def _tiles(job: PlannedJob, ad: Ad, prompt: str, files: Mapping[str, bytes]) -> list[Tile]:
    """The first scene's has the job's name and its prompt."""
    recipe, fonts = job.recipe, tuple(files[font] for font in ad.fonts if font in files)
    title = " · ".join((job.offer.product.id, recipe.name, recipe.variant, recipe.locale, job.aspect_ratio))
    stills = (with_safe_box(scene_still(ad, position, files), ad) for position in range(len(ad.scenes)))
    return [
        Tile(still, f"Scene {position + 1}", "") if position else Tile(still, title, prompt, fonts)
        for position, still in enumerate(stills)
    ]


def _first_obstacle(findings: list[Finding]) -> str:
    telling = (finding for finding in findings if finding.action != Action.SKIPPED)
    first = min(telling, key=lambda f: (f.action != Action.STOP_IMPORT, f.field != "select.ids"), default=None)
    cause = f"{first.field} `{first.value}`: {first.reason}" if first else "no chosen product is on sale"
    return f"{cause}. `video-pipeline check` lists every finding."
