"""The templates. Everything that they print is escaped, so a catalog's text stays text."""

from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic import BaseModel
from starlette.responses import HTMLResponse, Response

from video_pipeline.operations.consent import price_of, purchase_of
from video_pipeline.queue.clearing import MANUAL_REVIEW
from video_pipeline.reports.stages import stage_of
from video_pipeline.web import wording
from video_pipeline.words import counted


def _link(path: str, query: BaseModel, **changes: object) -> str:
    stated = query.model_copy(update=changes).model_dump(exclude_defaults=True)
    return f"{path}?{urlencode(stated)}" if stated else path


_templates = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_templates.filters.update(
    counted=counted,
    dollars=wording.money,
    finding=wording.finding,
    price=price_of,
    moment=wording.moment,
    number="{:,}".format,
    person=wording.person,
    prices=wording.prices,
    sentence=wording.sentence,
    without_digests=wording.without_digests,
)
_templates.globals.update(
    link=_link, purchase_of=purchase_of, stage_of=stage_of, wording=wording, MANUAL_REVIEW=MANUAL_REVIEW
)


def render(template: str, status: int = 200, **values: Any) -> Response:
    return HTMLResponse(_templates.get_template(template).render(values), status)
