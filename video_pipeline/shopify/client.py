"""Calls to one shop's GraphQL Admin API: its token, its throttle, and what its errors mean."""

import json
import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from threading import Lock
from typing import Any
from urllib.parse import urlencode

import urllib3

from video_pipeline.clock import Clock
from video_pipeline.errors import PipelineError
from video_pipeline.masking import masked_detail, register_secret
from video_pipeline.net.download import DownloadError, Limits, copy_body
from video_pipeline.net.guard import guarded_session
from video_pipeline.net.sessions import Session
from video_pipeline.settings import Settings

API_VERSION = "2026-10"
_SHOP = re.compile(r"shopify://([a-z0-9][a-z0-9-]*)(?:\.myshopify\.com)?/?", re.IGNORECASE)
_TOKEN, _CLIENT_ID, _CLIENT_SECRET = "SHOPIFY_ACCESS_TOKEN", "SHOPIFY_CLIENT_ID", "SHOPIFY_CLIENT_SECRET"
_REPLY_LIMITS = Limits(max_bytes=20 * 2**20, max_seconds=120)
USUAL_TRIES = 6
_RENEWAL_MARGIN_SECONDS = 300


class ShopifyError(PipelineError):
    """Trying again would not help, or has not."""


class _TryLater(Exception):
    def __init__(self, cause: str, seconds: float | None = None) -> None:
        super().__init__(cause)
        self.seconds = seconds


class _OutcomeUnknown(_TryLater):
    """The shop may have done what was asked."""


def shop_name(source: str) -> str:
    if not (named := _SHOP.fullmatch(source)):
        raise ShopifyError("`source` must look like shopify://my-shop, for the shop at my-shop.myshopify.com.")
    return named[1].lower()


@contextmanager
def open_shop(name: str, settings: Settings, clock: Clock, tries: int = USUAL_TRIES) -> Iterator["Shop"]:
    with Session() as session, guarded_session(settings.allowed_hosts) as storage:
        yield Shop(name, session, storage, clock, settings.shopify_url, tries)


class Shop:
    def __init__(
        self, name: str, session: Session, storage: Session, clock: Clock, base_url: str | None, most_tries: int
    ) -> None:
        self.name, self.clock, self._session, self._most_tries = name, clock, session, most_tries
        self.storage = storage
        """For the addresses that the shop names. It sends no token."""
        self._base_url = base_url or f"https://{name}.myshopify.com"
        self._token, self._client_id, self._client_secret = map(_variable, (_TOKEN, _CLIENT_ID, _CLIENT_SECRET))
        self._can_renew = bool(self._client_id and self._client_secret)
        self._renew_at, self._renewing = 0.0, Lock()
        if not (self._token or self._can_renew):
            raise ShopifyError(f"to reach {name}, set {_CLIENT_ID} and {_CLIENT_SECRET}, or {_TOKEN}.")
        register_secret(self._token)
        register_secret(self._client_secret)

    def call(self, document: str, **variables: object) -> Any:
        """The reply's `data`. It is sent again if its reply is lost, so it must do no harm twice."""
        return self._call(document, variables, may_repeat=True)

    def call_at_most_once(self, document: str, **variables: object) -> Any:
        """None if the shop may have acted on it, but its reply was lost."""
        return self._call(document, variables, may_repeat=False)

    def _call(self, document: str, variables: Mapping[str, object], *, may_repeat: bool) -> Any:
        tries = 1
        while True:
            try:
                return self._call_once(document, variables)
            except _TryLater as later:
                if isinstance(later, _OutcomeUnknown) and not may_repeat:
                    return None
                if tries == self._most_tries:
                    raise self.error(f"{later}, {tries} times in a row", "Try again later") from None
                self.clock.sleep(2.0**tries if later.seconds is None else later.seconds)
                tries += 1

    def error(self, cause: object, next_step: str) -> ShopifyError:
        return ShopifyError(f"Shopify, for {self.name}: {masked_detail(cause).rstrip('.')}. {next_step}.")

    def _call_once(self, document: str, variables: Mapping[str, object]) -> Any:
        with self._renewing:
            is_new_token = self._can_renew and self.clock.seconds() >= self._renew_at
            if is_new_token:
                self._renew_token()
        body = json.dumps({"query": document, "variables": variables}).encode()
        headers = {"Content-Type": "application/json", "X-Shopify-Access-Token": self._token}
        status, reply = self._post(f"/admin/api/{API_VERSION}/graphql.json", body, headers)
        if status == HTTPStatus.UNAUTHORIZED and self._can_renew and not is_new_token:
            self._renew_at = 0
            raise _TryLater("the token had expired", 0)
        if status == HTTPStatus.UNAUTHORIZED:
            raise self.error("the token was refused", f"Check {_CLIENT_ID if self._can_renew else _TOKEN}")
        if status != HTTPStatus.OK or not (reply.get("errors") or reply.get("data")):
            cause = f"HTTP {status} {reply.get('errors', '')}"
            raise self.error(cause, "Check the shop's name in `source`, and that the shop is open")
        if reply.get("errors"):
            raise self._failure(reply)
        return reply["data"]

    def _failure(self, reply: Any) -> Exception:
        first = reply["errors"][0]
        match first.get("extensions", {}).get("code"):
            case "THROTTLED":
                cost = reply["extensions"]["cost"]
                lacking = cost["requestedQueryCost"] - cost["throttleStatus"]["currentlyAvailable"]
                return _TryLater("the call was throttled", max(1, lacking / cost["throttleStatus"]["restoreRate"]))
            case "INTERNAL_SERVER_ERROR":
                return _OutcomeUnknown("it had an internal error")
            case "ACCESS_DENIED":
                return self.error(first["message"], "Give the app that scope, and install it again")
        return self.error(first["message"], f"This program speaks API version {API_VERSION}; try a newer release")

    def _renew_token(self) -> None:
        form = {"grant_type": "client_credentials", "client_id": self._client_id, "client_secret": self._client_secret}
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        status, reply = self._post("/admin/oauth/access_token", urlencode(form).encode(), headers)
        if not reply.get("access_token"):
            raise self.error(
                f"the app's credentials were refused ({reply.get('error') or f'HTTP {status}'})",
                f"Check {_CLIENT_ID} and {_CLIENT_SECRET}, and that the app is installed in a shop of its organisation",
            )
        self._token = reply["access_token"]
        register_secret(self._token)
        self._renew_at = self.clock.seconds() + reply["expires_in"] - _RENEWAL_MARGIN_SECONDS

    def _post(self, path: str, body: bytes, headers: dict[str, str]) -> tuple[int, Any]:
        """The status, and the JSON object in the reply, or an empty one."""
        headers |= {"Accept": "application/json", "Content-Length": str(len(body))}
        content, seconds = bytearray(), _REPLY_LIMITS.max_seconds
        try:
            with self._session.send_once("POST", self._base_url + path, headers, [body], timeout=seconds) as reply:
                copy_body(reply, content.extend, _REPLY_LIMITS, time.monotonic() + seconds)
        except (OSError, urllib3.exceptions.HTTPError, DownloadError):
            raise _OutcomeUnknown("there was no whole reply") from None
        if reply.status_code == HTTPStatus.TOO_MANY_REQUESTS:
            raise _TryLater(f"HTTP {reply.status_code}")
        if reply.status_code >= HTTPStatus.INTERNAL_SERVER_ERROR:
            raise _OutcomeUnknown(f"HTTP {reply.status_code}")
        try:
            return reply.status_code, dict(json.loads(content))
        except (ValueError, TypeError):
            return reply.status_code, {}


def _variable(name: str) -> str:
    value = os.environ.get(name, "").strip()
    if not re.fullmatch(r"[!-~]*", value):
        raise ShopifyError(f"{name} holds a space or another stray character; copy it again.")
    return value
