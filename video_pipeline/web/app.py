"""The routes, and how an error reaches the reader."""

from pathlib import Path

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from video_pipeline.errors import PipelineError
from video_pipeline.operations.consent import NeedsConsent
from video_pipeline.pipeline import Pipeline
from video_pipeline.storage.store import MissingObject
from video_pipeline.web.actions import Actions
from video_pipeline.web.forms import plain_complaint
from video_pipeline.web.local_files import LocalFiles
from video_pipeline.web.media import Media
from video_pipeline.web.pages import Pages
from video_pipeline.web.rendering import render


def pages_app(pipeline: Pipeline, files: LocalFiles) -> Starlette:
    pages, actions, media = Pages(pipeline), Actions(pipeline), Media(pipeline, files)
    routes = [
        Route("/", pages.overview),
        Route("/review", pages.review),
        Route("/videos", pages.videos),
        Route("/videos/{key}", pages.video),
        Route("/api/decisions", actions.decide, methods=["POST"]),
        Route("/api/undo", actions.undo, methods=["POST"]),
        Route("/api/cures", actions.cure, methods=["POST"]),
        Route("/ads/{key}.mp4", media.ad),
        Route("/ads/{key}.jpg", media.ad_poster),
        Route("/clips/{id}.mp4", media.clip),
        Route("/clips/{id}.jpg", media.worst_frame),
        Route("/pictures/{sha256}.jpg", media.picture),
        Route("/reports/{id}.csv", media.import_report),
        Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
    ]
    handlers = dict.fromkeys((PipelineError, ValidationError, HTTPException), _explain)
    return Starlette(routes=routes, exception_handlers=handlers)


def _explain(request: Request, error: Exception) -> Response:
    match error:
        case NeedsConsent():
            return JSONResponse({"price": error.price}, 402)
        case ValidationError():
            status, text = 400, plain_complaint(error)
        case HTTPException():
            status, text = error.status_code, "There is nothing at this address."
        case _:
            status, text = 404 if isinstance(error, MissingObject) else 400, str(error)
    if "text/html" in request.headers.get("accept", ""):
        return render("error.html", status, text=text)
    return PlainTextResponse(text, status)
