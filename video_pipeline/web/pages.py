"""Each page reads one report in one transaction, and hands it to its template."""

from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from video_pipeline.db.database import Transaction
from video_pipeline.pipeline import Pipeline
from video_pipeline.reports.backlog import BacklogFilter, count_to_review, read_backlog
from video_pipeline.reports.gallery import VideoFilter, filter_choices, read_gallery
from video_pipeline.reports.overview import read_overview
from video_pipeline.reports.recent_decisions import recent_decisions
from video_pipeline.reports.video_details import video_details
from video_pipeline.web.forms import ReviewQuery, VideosQuery
from video_pipeline.web.rendering import render


class Pages:
    def __init__(self, pipeline: Pipeline) -> None:
        self._database, self._store = pipeline.database, pipeline.store

    def overview(self, request: Request) -> Response:
        with self._database.read() as tx:
            overview = read_overview(tx)
        return render("overview.html", waiting=sum(overview.to_review.values()), overview=overview)

    def review(self, request: Request) -> Response:
        query = ReviewQuery.model_validate(dict(request.query_params))
        chosen = BacklogFilter(**query.model_dump(exclude={"view", "page"}))
        with self._database.read() as tx:
            backlog = read_backlog(tx, self._store, query.view, chosen, query.page)
            choices, recent = filter_choices(tx), recent_decisions(tx)
            return _page(tx, "review.html", query=query, backlog=backlog, choices=choices, recent=recent)

    def videos(self, request: Request) -> Response:
        query = VideosQuery.model_validate(dict(request.query_params))
        with self._database.read() as tx:
            gallery = read_gallery(tx, VideoFilter(**query.model_dump(exclude={"after"})), query.after)
            return _page(tx, "videos.html", query=query, gallery=gallery, choices=filter_choices(tx))

    def video(self, request: Request) -> Response:
        key = request.path_params["key"]
        with self._database.read() as tx:
            if key.isprintable() and (video := video_details(tx, self._store, key)):
                return _page(tx, "video.html", video=video)
        return render("error.html", 404, text="No video has this address. Search for its product under Videos.")


def _page(tx: Transaction, template: str, **values: Any) -> Response:
    return render(template, waiting=sum(count_to_review(tx).values()), **values)
