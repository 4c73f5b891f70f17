"""A plan's YAML as plain data, with the line of every key.

Scalars stay text and the plan model converts them, so `9:16`, `no` and `007` mean what they say.
"""

import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from video_pipeline.errors import PlanError

MAX_PLAN_BYTES = 2**20
MAX_VALUES = 200_000
MAX_DEPTH = 20

Place = tuple[str | int, ...]
"""The keys and list positions that lead to a value."""

_JSON_SCALAR = re.compile(r"true|false|null|-?(0|[1-9]\d*)(\.\d+)?")


@dataclass(frozen=True)
class Origin:
    """Where a plan was written."""

    file: Path = Path("plan.yaml")
    lines: dict[Place, int] = field(default_factory=dict)

    @property
    def folder(self) -> Path:
        return self.file.parent

    def path_to(self, written: str) -> Path:
        return self.folder / os.path.expanduser(written)  # noqa: PTH111 - Path's own raises for an unknown user

    def describe(self, place: Place, reason: str) -> str:
        line = next((self.lines[place[:n]] for n in range(len(place), 0, -1) if place[:n] in self.lines), None)
        key = ".".join(part for part in place if isinstance(part, str))
        return f"{self.file}{f', line {line}' if line else ''}{f', {key}' if key else ''}: {reason}"

    def error(self, place: Place, reason: str) -> PlanError:
        return PlanError(self.describe(place, reason))


def read_document(file: Path) -> tuple[object, Origin]:
    origin = Origin(file)
    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_PLAN_BYTES + 1)
        if len(data) > MAX_PLAN_BYTES:
            raise origin.error((), "a plan may hold 1 MB at most; is this the catalog?")
        root = yaml.compose(data, yaml.SafeLoader)
        return (_Reader(origin).read(root, ()) if root else {}), origin
    except OSError as error:
        raise origin.error((), f"{error.strerror}. Name a plan file; `video-pipeline init DIR` writes one.") from None
    except yaml.reader.ReaderError as error:
        raise origin.error((), f"byte {error.position} is not UTF-8 text; save the plan as UTF-8") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise PlanError(
            f"{file}, line {line}: not valid YAML ({error.problem}). Indent with spaces, and quote text that has `:`."
        ) from None
    except RecursionError:
        raise origin.error((), f"nested more than {MAX_DEPTH} levels deep") from None


class _Reader:
    def __init__(self, origin: Origin) -> None:
        self._origin = origin
        self._values = 0

    def read(self, node: yaml.Node, place: Place) -> object:
        self._origin.lines.setdefault(place, node.start_mark.line + 1)
        self._values += 1
        if self._values > MAX_VALUES or len(place) > MAX_DEPTH:
            raise self._origin.error(place[:1], f"past the limit of {MAX_VALUES:,} values or {MAX_DEPTH} levels")
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, place)
        if isinstance(node, yaml.SequenceNode):
            return [self.read(item, (*place, position)) for position, item in enumerate(node.value)]
        if isinstance(node, yaml.ScalarNode) and not node.style:
            return self._unquoted(node.value, place)
        return node.value

    def _mapping(self, node: yaml.MappingNode, place: Place) -> dict[str, object]:
        merged: dict[str, object] = {}
        own: dict[str, object] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._origin.error(place, "text that starts with `{{` must be in quotes")
            if key.value == "<<":
                bases = value.value if isinstance(value, yaml.SequenceNode) else [value]
                for base in (self.read(base, place) for base in bases):
                    if not isinstance(base, dict):
                        raise self._origin.error(place, "`<<` takes the alias of a map")
                    merged = base | merged
                continue
            self._origin.lines[(*place, key.value)] = key.start_mark.line + 1
            if key.value in own:
                raise self._origin.error((*place, key.value), "this key appears twice; remove one")
            own[key.value] = self.read(value, (*place, key.value))
        return merged | own

    def _unquoted(self, text: str, place: Place) -> object:
        if not _goes_to_the_model(place):
            is_empty = not text or (text in ("null", "~") and isinstance(place[-1] if place else "", str))
            return {} if is_empty else text
        if text.lower() in ("yes", "no", "on", "off", ""):
            raise self._origin.error(place, "write true or false, or put the text in quotes")
        return json.loads(text.lower()) if _JSON_SCALAR.fullmatch(text.lower()) else text


def _goes_to_the_model(place: Place) -> bool:
    in_template = place[2:] if place[:1] == ("templates",) else ()
    in_model = in_template[2:] if in_template[:1] == ("fallback",) else in_template
    return len(in_model) > 1 and in_model[0] in ("parameters", "fields")
