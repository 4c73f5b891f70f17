"""Tells a webhook when a trouble begins and when it ends. Any number of processes may call this."""

import json
import logging
from contextlib import AbstractContextManager
from html import escape

import urllib3
from sqlalchemy import select

from video_pipeline.background import repeating
from video_pipeline.db.locks import catalog_lock
from video_pipeline.db.tables import alert
from video_pipeline.errors import PipelineError
from video_pipeline.masking import register_secret
from video_pipeline.net.sessions import Session
from video_pipeline.pipeline import Pipeline
from video_pipeline.queue.catalogs import has_imports
from video_pipeline.reports.troubles import troubles

log = logging.getLogger(__name__)
_LOOK_SECONDS = 60
_REPLY_SECONDS = 15


def send_alerts(pipeline: Pipeline) -> int:
    """Returns how many were sent. Each is recorded after it is sent, so a crash repeats one rather than losing it."""
    database, url = pipeline.database, pipeline.settings.webhook_url
    with database.read() as tx:
        if not (url and has_imports(tx)):
            return 0
    register_secret(url)
    with catalog_lock(database, "alerts", "all"), Session() as session:
        current = {trouble.key: str(trouble) for trouble in troubles(pipeline)}
        with database.read() as tx:
            told = dict(tx.execute(select(alert)).all())
        for key in sorted(current.keys() ^ told.keys()):
            has_begun = key in current
            _post(session, url, f"Needs a person: {current[key]}" if has_begun else f"Over: {told[key]}")
            with database.write() as tx:
                begin, end = (
                    alert.insert().values(trouble=key, message=current.get(key)),
                    alert.delete().filter_by(trouble=key),
                )
                tx.execute(begin if has_begun else end)
    return len(current.keys() ^ told.keys())


def send_alerts_or_warn(pipeline: Pipeline) -> None:
    """For callers with other work to do, which a broken webhook must not stop."""
    try:
        send_alerts(pipeline)
    except PipelineError as error:
        log.warning("%s", error)


def watching_for_troubles(pipeline: Pipeline) -> AbstractContextManager[None]:
    def look() -> float:
        send_alerts_or_warn(pipeline)
        return _LOOK_SECONDS

    return repeating(look, at_once=False)


def _post(session: Session, url: str, text: str) -> None:
    # Slack reads <, > and & as links and mentions, and a message may quote a catalog or a provider.
    body = json.dumps({"text": escape(text, quote=False)}).encode()
    headers = {"Content-Type": "application/json", "Content-Length": str(len(body))}
    try:
        with session.send_once("POST", url, headers, [body], timeout=_REPLY_SECONDS) as reply:
            failure = None if 200 <= reply.status_code < 300 else f"answered HTTP {reply.status_code}"
    except (OSError, urllib3.exceptions.HTTPError):
        # Without the error's own words, which hold the secret address.
        failure = "could not be reached"
    if failure:
        raise PipelineError(f"the webhook {failure}; check VIDEO_PIPELINE_WEBHOOK_URL. The alert will be sent again.")
