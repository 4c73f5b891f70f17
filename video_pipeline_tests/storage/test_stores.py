"""One suite for both stores."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from video_pipeline.errors import StorageError
from video_pipeline.storage.local import LocalStore
from video_pipeline.storage.s3 import S3Store, default_client
from video_pipeline.storage.store import MissingObject


@pytest.fixture(params=["local", "s3"])
def store(request, tmp_path):
    if request.param == "local":
        return LocalStore(tmp_path)
    uri = request.getfixturevalue("s3").new_storage()
    return S3Store(default_client(), uri, tmp_path / "tmp")


def test_the_first_writer_wins(store):
    def write(number):
        with store.scratch() as path:
            path.write_bytes(b"%d" % number * 1000)
            return store.create("clips/a/b.mp4", path)

    with ThreadPoolExecutor(4) as pool:
        won = list(pool.map(write, range(4)))

    assert won.count(True) == 1
    assert store.read("clips/a/b.mp4") == b"%d" % won.index(True) * 1000
    assert store.prune_scratch(0) == 0


def test_replace_copy_list_and_delete(store):
    store.replace("public/feed.csv", b"old")
    store.replace("public/feed.csv", b"new")
    store.copy("public/feed.csv", "public/deep/copy.csv")
    store.create("publicity/other", b"")

    assert sorted(store.keys("public")) == ["public/deep/copy.csv", "public/feed.csv"]
    store.delete("public/feed.csv")
    store.delete("public/feed.csv")
    assert not store.exists("public/feed.csv")
    with store.as_file("public/deep/copy.csv") as path:
        assert path.read_bytes() == b"new"


def test_a_missing_object_is_named(store):
    with pytest.raises(MissingObject, match="clips/gone"):
        store.read("clips/gone")
    with pytest.raises(MissingObject), store.as_file("clips/gone"):
        pass


def test_pruning_spares_what_is_being_written(tmp_path):
    store = LocalStore(tmp_path)
    with store.scratch() as fresh, store.scratch() as abandoned:
        fresh.touch()
        abandoned.touch()
        os.utime(abandoned, (0, 0))

        assert store.prune_scratch(3600) == 1
        assert fresh.exists() and not abandoned.exists()


def test_a_missing_bucket_is_an_error_and_not_an_empty_store(s3, tmp_path):
    with pytest.raises(StorageError, match="Check the bucket"):
        S3Store(default_client(), "s3://no-such-bucket/x", tmp_path).read("ledger-id")
