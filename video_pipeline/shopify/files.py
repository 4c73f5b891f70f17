"""A shop's video files, and the products that show them. Every call but `create` can be repeated without harm."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import urllib3

from video_pipeline.net.guard import PrivateAddress
from video_pipeline.shopify.client import Shop

_STAGE = """mutation ($input: [StagedUploadInput!]!) {
  stagedUploadsCreate(input: $input) {
    stagedTargets { url resourceUrl parameters { name value } } userErrors { message }
  }
}"""
_CREATE = """mutation ($files: [FileCreateInput!]!) {
  fileCreate(files: $files) { files { id } userErrors { code message } }
}"""
_SEARCH = """query ($query: String!, $first: Int!, $after: String) {
  files(first: $first, after: $after, query: $query) {
    nodes { id ... on Video { filename } } pageInfo { hasNextPage endCursor }
  }
}"""
_STATUS = "query ($id: ID!) { node(id: $id) { id ... on Video { fileStatus fileErrors { code message } } } }"
_ATTACH = "mutation ($files: [FileUpdateInput!]!) { fileUpdate(files: $files) { userErrors { code message } } }"
_MEDIA = "query ($id: ID!) { product(id: $id) { media(first: 250) { nodes { id ... on Video { filename } } } } }"
_DELETE = "mutation ($ids: [ID!]!) { fileDelete(fileIds: $ids) { userErrors { code message } } }"
_UPLOAD_SECONDS = 600
_BUSY = ("FILE_LOCKED", "NON_READY_STATE")
_OF_WHOLE_SHOP = (
    "FILE_STORAGE_LIMIT_EXCEEDED",
    "NON_IMAGE_MEDIA_PER_SHOP_LIMIT_EXCEEDED",
    "UNACCEPTABLE_TRIAL_ASSET",
    "UNACCEPTABLE_UNVERIFIED_TRIAL_ASSET",
)


@dataclass(frozen=True)
class Busy:
    """Shopify is still at work on the file."""


@dataclass(frozen=True)
class Refusal:
    reason: str
    is_shop_full: bool = False
    """No other video would be taken either."""


class Files:
    def __init__(self, shop: Shop) -> None:
        self._shop = shop

    def stage(self, filename: str, content: bytes) -> str | Refusal:
        """Returns the address from which `create` makes a file. Until then the shop has nothing."""
        wanted = {"resource": "VIDEO", "filename": filename, "mimeType": "video/mp4", "httpMethod": "POST"}
        staged = self._shop.call(_STAGE, input=[wanted | {"fileSize": str(len(content))}])["stagedUploadsCreate"]
        if refusal := _refusal_in(staged):
            return refusal
        [target] = staged["stagedTargets"]
        fields = [(each["name"], each["value"]) for each in target["parameters"]]
        body, content_type = urllib3.encode_multipart_formdata([*fields, ("file", (filename, content, "video/mp4"))])
        headers = {"Content-Type": content_type, "Content-Length": str(len(body))}
        try:
            with self._shop.storage.send_once("POST", target["url"], headers, [body], timeout=_UPLOAD_SECONDS) as reply:
                is_stored = 200 <= reply.status_code < 300
                return target["resourceUrl"] if is_stored else Refusal(f"its storage answered HTTP {reply.status_code}")
        except (OSError, urllib3.exceptions.HTTPError, PrivateAddress):
            # Without the error's own words, which may hold the signed address.
            return Refusal("its storage could not be reached")

    def create(self, staged: str, alt: str) -> str | Refusal | None:
        """Returns the file's id, or None if the reply was lost. Sent twice, it would make two files."""
        file = {"originalSource": staged, "contentType": "VIDEO", "alt": alt}
        data = self._shop.call_at_most_once(_CREATE, files=[file])
        return data and (_refusal_in(data["fileCreate"]) or data["fileCreate"]["files"][0]["id"])

    def find(self, filename: str) -> str | None:
        """The file's id. The search lags, so finding none proves nothing."""
        found = self._shop.call(_SEARCH, query=f"filename:{filename}", first=10, after=None)["files"]["nodes"]
        return next((file["id"] for file in found if file.get("filename") == filename), None)

    def starting_with(self, prefix: str) -> Iterator[tuple[str, str]]:
        """The id and the name of each such video."""
        page = {"hasNextPage": True, "endCursor": None}
        while page["hasNextPage"]:
            found = self._shop.call(_SEARCH, query=f"filename:{prefix}*", first=250, after=page["endCursor"])["files"]
            page, names = found["pageInfo"], {file["id"]: file.get("filename", "") for file in found["nodes"]}
            yield from ((file_id, name) for file_id, name in names.items() if name.startswith(prefix))

    def readiness(self, file_id: str) -> Busy | Refusal | None:
        """None once it can be attached."""
        file = self._shop.call(_STATUS, id=file_id)["node"]
        if not file:
            return Refusal("the file was deleted in the shop")
        if file["fileStatus"] == "FAILED":
            return _refusal_in({"userErrors": file["fileErrors"]}) or Refusal("it could not be processed")
        return None if file["fileStatus"] == "READY" else Busy()

    def attach(self, file_id: str, product_number: str) -> Busy | Refusal | None:
        change = {"id": file_id, "referencesToAdd": [_product_id(product_number)]}
        updated = self._shop.call(_ATTACH, files=[change])["fileUpdate"]
        return Busy() if _has_error(updated, *_BUSY) else _refusal_in(updated)

    def videos_of(self, product_number: str) -> dict[str, str]:
        """Each one's file name, by its id."""
        product = self._shop.call(_MEDIA, id=_product_id(product_number))["product"]
        media = product["media"]["nodes"] if product else []
        return {each["id"]: each["filename"] for each in media if "filename" in each}

    def delete(self, file_id: str) -> Busy | Refusal | None:
        """Takes it off every page too. None once it is gone."""
        deleted = self._shop.call(_DELETE, ids=[file_id])["fileDelete"]
        if _has_error(deleted, "FILE_DOES_NOT_EXIST"):
            return None
        return Busy() if _has_error(deleted, *_BUSY) else _refusal_in(deleted)


def _product_id(number: str) -> str:
    return f"gid://shopify/Product/{number}"


def _has_error(payload: Any, *codes: str) -> bool:
    return any(error.get("code") in codes for error in payload["userErrors"])


def _refusal_in(payload: Any) -> Refusal | None:
    reason = "; ".join(error["message"] for error in payload["userErrors"])
    # The errors of these calls have no code for the throttle on videos.
    return Refusal(reason, _has_error(payload, *_OF_WHOLE_SHOP) or "throttle" in reason.lower()) if reason else None
