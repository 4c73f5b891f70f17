"""The simulated shop's files. They take time to process, can fail, and reach the search late."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from hashlib import sha256
from itertools import count

from video_pipeline_tests.simulator.server import Response


@dataclass
class File:
    id: str
    filename: str
    sha256: str
    created_at: float
    alt: str = ""
    fails: bool = False
    products: set[int] = field(default_factory=set)


class Library:
    """The methods with Shopify's names answer those calls."""

    def __init__(self, shop):
        self._shop, self._numbers, self._staged = shop, count(1), {}
        self.stored, self.created = {}, 0
        self.processing_seconds, self.search_lag_seconds, self.most_videos = 8, 12, 250
        self.largest_page = 250
        self.failures = 0
        """So many of the next files fail in processing."""

    def add(self, filename, checksum="", products=(), alt=""):
        file = File(f"gid://shopify/Video/{next(self._numbers)}", filename, checksum, self._shop.clock.seconds(), alt)
        file.products.update(products)
        self.stored[file.id] = file
        return file

    def on_pages(self):
        """The videos of each product that has any, by its number."""
        pages = {each.number: self._of_product(each.number) for each in self._shop.products}
        return {number: files for number, files in pages.items() if files}

    def store(self, form):
        staged = self._staged[form["key"].decode()]
        assert list(form) == ["key", "signature", "file"] and len(form["file"]) == int(staged["fileSize"])
        staged["sha256"] = sha256(form["file"]).hexdigest()
        return Response(204)

    def stagedUploadsCreate(self, input):
        key = f"staged/{next(self._numbers)}"
        [self._staged[key]] = map(dict, input)
        parameters = [{"name": "key", "value": key}, {"name": "signature", "value": "signed0123"}]
        target = {
            "url": f"{self._shop.url}/storage",
            "resourceUrl": f"{self._shop.url}/{key}",
            "parameters": parameters,
        }
        return {"stagedTargets": [target], "userErrors": []}

    def fileCreate(self, files):
        if len(self.stored) >= self.most_videos:
            return {"files": []} | _errors(
                "NON_IMAGE_MEDIA_PER_SHOP_LIMIT_EXCEEDED", "The plan has no room for videos."
            )
        staged = self._staged[files[0]["originalSource"].removeprefix(f"{self._shop.url}/")]
        file = self.add(staged["filename"], staged["sha256"], alt=files[0]["alt"])
        file.fails, self.failures = self.failures > 0, max(0, self.failures - 1)
        self.created += 1
        return {"files": [{"id": file.id}], "userErrors": []}

    def files(self, query, first, after):
        indexed = (file for file in self.stored.values() if self._age(file) >= self.search_lag_seconds)
        found = [_named(file) for file in indexed if fnmatchcase(f"filename:{file.filename}", query)]
        start = int(after or 0)
        end = start + min(first, self.largest_page)
        return {"nodes": found[start:end], "pageInfo": {"hasNextPage": end < len(found), "endCursor": str(end)}}

    def node(self, id):
        if not (file := self.stored.get(id)):
            return None
        errors = (
            [{"code": "VIDEO_METADATA_READ_ERROR", "message": "The video could not be read."}]
            if self._status(file) == "FAILED"
            else []
        )
        return {"id": id, "fileStatus": self._status(file), "fileErrors": errors}

    def fileUpdate(self, files):
        file, number = self.stored.get(files[0]["id"]), _number_in(files[0]["referencesToAdd"][0])
        if not file:
            return _errors("FILE_DOES_NOT_EXIST", "The file does not exist.")
        if self._status(file) != "READY":
            return _errors("NON_READY_STATE", "The file is not ready.")
        if not self._has_product(number):
            return _errors("REFERENCE_TARGET_DOES_NOT_EXIST", "The product does not exist.")
        file.products.add(number)
        return {"userErrors": []}

    def product(self, id):
        nodes = [{"id": "gid://shopify/MediaImage/1"}, *map(_named, self._of_product(_number_in(id)))]
        return {"media": {"nodes": nodes}} if self._has_product(_number_in(id)) else None

    def fileDelete(self, ids):
        if not (file := self.stored.get(ids[0])):
            return _errors("FILE_DOES_NOT_EXIST", "The file does not exist.")
        if self._status(file) == "PROCESSING":
            return _errors("FILE_LOCKED", "The file is being processed.")
        del self.stored[file.id]
        return {"userErrors": []}

    def _has_product(self, number):
        return any(product.number == number for product in self._shop.products)

    def _of_product(self, number):
        return [file for file in list(self.stored.values()) if number in file.products]

    def _age(self, file):
        return self._shop.clock.seconds() - file.created_at

    def _status(self, file):
        return "PROCESSING" if self._age(file) < self.processing_seconds else "FAILED" if file.fails else "READY"


def _number_in(global_id):
    return int(global_id.rpartition("/")[2])


def _named(file):
    return {"id": file.id, "filename": file.filename}


def _errors(code, message):
    return {"userErrors": [{"code": code, "message": message}]}
