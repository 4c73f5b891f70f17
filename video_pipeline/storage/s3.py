"""Objects in an S3 bucket."""

import io
import mimetypes
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from video_pipeline.errors import StorageError
from video_pipeline.masking import masked_detail
from video_pipeline.storage.store import MissingObject, Store

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

# Seconds before each try. S3 answers 409 while another call changes the key, and botocore does not retry that.
_CONFLICT_WAITS = (0, 0.05, 0.2, 1, 3)


def default_client() -> "S3Client":
    config = Config(max_pool_connections=32, connect_timeout=10, retries={"mode": "standard"})
    return boto3.session.Session().client("s3", config=config)


def split_uri(uri: str) -> tuple[str, str]:
    bucket, _, key = uri.removeprefix("s3://").partition("/")
    return bucket, key


@contextmanager
def reporting(uri: str) -> Iterator[None]:
    try:
        yield
    except (BotoCoreError, ClientError) as error:
        if _code(error) in ("NoSuchKey", "404"):
            raise MissingObject(uri) from None
        raise StorageError(f"{uri}: {masked_detail(error)}. Check the bucket and the AWS_* settings.") from None


class S3Store(Store):
    def __init__(self, client: "S3Client", uri: str, scratch_folder: Path) -> None:
        super().__init__(scratch_folder)
        self.client = client
        self._bucket, prefix = split_uri(uri)
        self._prefix = f"{prefix.strip('/')}/".lstrip("/")

    def uri(self, key: str) -> str:
        return f"s3://{self._bucket}/{self._prefix}{key}"

    def exists(self, key: str) -> bool:
        try:
            with reporting(self.uri(key)):
                self.client.head_object(Bucket=self._bucket, Key=self._prefix + key)
        except MissingObject:
            return False
        return True

    def create(self, key: str, content: Path | bytes) -> bool:
        for wait in _CONFLICT_WAITS:
            time.sleep(wait)
            with reporting(self.uri(key)):
                try:
                    self._put(key, content, IfNoneMatch="*")
                except ClientError as error:
                    if _code(error) == "PreconditionFailed":
                        return False
                    if _code(error) != "ConditionalRequestConflict":
                        raise
                else:
                    return True
        raise StorageError(f"{self.uri(key)}: other writers kept changing this object. Try again.")

    def replace(self, key: str, content: Path | bytes) -> None:
        with reporting(self.uri(key)):
            self._put(key, content)

    def _put(self, key: str, content: Path | bytes, **conditions: Any) -> None:
        with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as body:
            self.client.put_object(
                Bucket=self._bucket, Key=self._prefix + key, Body=body, ContentType=_type_of(key), **conditions
            )

    def copy(self, key: str, to_key: str) -> None:
        with reporting(self.uri(key)):
            self.client.copy_object(
                Bucket=self._bucket,
                Key=self._prefix + to_key,
                CopySource={"Bucket": self._bucket, "Key": self._prefix + key},
            )

    def read(self, key: str) -> bytes:
        with reporting(self.uri(key)):
            return self.client.get_object(Bucket=self._bucket, Key=self._prefix + key)["Body"].read()

    @contextmanager
    def as_file(self, key: str) -> Iterator[Path]:
        with self.scratch() as path:
            with reporting(self.uri(key)), path.open("wb") as file:
                shutil.copyfileobj(self.client.get_object(Bucket=self._bucket, Key=self._prefix + key)["Body"], file)
            yield path

    def keys(self, folder: str) -> Iterator[str]:
        with reporting(self.uri(folder)):
            pages = self.client.get_paginator("list_objects_v2")
            for page in pages.paginate(Bucket=self._bucket, Prefix=f"{self._prefix}{folder}/"):
                yield from (entry["Key"].removeprefix(self._prefix) for entry in page.get("Contents", []))

    def delete(self, key: str) -> None:
        with reporting(self.uri(key)):
            self.client.delete_object(Bucket=self._bucket, Key=self._prefix + key)


def _code(error: Exception) -> str | None:
    return error.response["Error"].get("Code") if isinstance(error, ClientError) else None


def _type_of(key: str) -> str:
    return mimetypes.guess_type(key)[0] or "application/octet-stream"
