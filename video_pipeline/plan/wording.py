"""Prompts and captions: the plan's text templates, filled from a product.

Only the plan's own text is ever compiled. A catalog's text is a value, and stays one.
"""

import unicodedata
from collections.abc import Callable, Iterator, Mapping
from functools import cache, lru_cache
from types import SimpleNamespace

from jinja2 import StrictUndefined, TemplateSyntaxError, meta, nodes
from jinja2 import Template as Compiled
from jinja2.sandbox import ImmutableSandboxedEnvironment

from video_pipeline.errors import PipelineError, did_you_mean
from video_pipeline.plan.document import Place
from video_pipeline.plan.model import Plan
from video_pipeline.plan.values import Text, for_locale

SCALARS = ("locale", "language", "aspect_ratio")
_RECORDS = ("product", "variant")

_environment = ImmutableSandboxedEnvironment(undefined=StrictUndefined)
_environment.globals.clear()
# A prompt that came out differently each night would be bought again each night.
del _environment.filters["random"]


class WordingError(PipelineError):
    """A template failed on one product's values."""


class Wording:
    """One text of one template, for one variant and locale."""

    def __init__(self, plan: Plan, place: Place, text: Text, variant: str, locale: str) -> None:
        self.place = place
        self._template, names = _compile(plan, place, text, locale)
        self._variant_texts: dict[str, Compiled] = {}
        variant_place = ("templates", place[1], "variants", variant)
        offered = plan.templates[str(place[1])].variants[variant]
        for key in sorted(name.removeprefix("variant.") for name in names if name.startswith("variant.")):
            if key not in offered:
                hint = did_you_mean(key, offered)
                raise plan.origin.error(place, f"variant `{variant}` has no `{key}`; add it there.{hint}")
            self._variant_texts[key], inner = _compile(plan, (*variant_place, key), offered[key], locale)
            if any(name.startswith("variant.") for name in inner):
                raise plan.origin.error((*variant_place, key), "a variant's text cannot use `variant`")
            names |= inner
        self.names = tuple(sorted(name for name in names if not name.startswith("variant.")))
        """The values that decide the text, such as `product.name` and `locale`."""
        self._render: Callable[..., str] = lru_cache(maxsize=1024)(self._render_anew)

    def render(self, values: Mapping[str, object]) -> str:
        return self._render(*[values[name] for name in self.names])

    def _render_anew(self, *values: object) -> str:
        context = dict(zip(self.names, values, strict=True))
        context["product"] = SimpleNamespace(**{name.removeprefix("product."): context[name] for name in self.names})
        try:
            variant = {key: text.render(context).strip() for key, text in self._variant_texts.items()}
            return self._template.render(context, variant=SimpleNamespace(**variant)).strip()
        except Exception as error:  # a template can fail in any way that Python can
            raise WordingError(f"`{self.place[-1]}` could not be filled in ({error}); correct the template") from None


def _compile(plan: Plan, place: Place, text: Text, locale: str) -> tuple[Compiled, frozenset[str]]:
    source = text if isinstance(text, str) else for_locale(text, locale)
    if source is None:
        raise plan.origin.error(place, f"there is no text for {locale}; add one, or a `default`")
    try:
        return _compile_source(unicodedata.normalize("NFC", source))
    except TemplateSyntaxError as error:
        raise plan.origin.error(place, f"the template does not parse: {error.message}") from None
    except ValueError as error:
        raise plan.origin.error(place, str(error)) from None


@cache
def _compile_source(source: str) -> tuple[Compiled, frozenset[str]]:
    tree = _environment.parse(source)
    if list(meta.find_referenced_templates(tree)):
        raise ValueError("a template cannot load other files")
    variables = meta.find_undeclared_variables(tree)
    for unknown in variables.difference(SCALARS, _RECORDS):
        known = (*_RECORDS, *SCALARS)
        raise ValueError(f"`{unknown}` is not known here; use {', '.join(known)}.{did_you_mean(unknown, known)}")
    return _environment.from_string(tree), frozenset(variables.intersection(SCALARS)).union(_fields_in(tree))


def _fields_in(node: nodes.Node) -> Iterator[str]:
    """Fields must be named outright, so that we know before rendering whether a text shows a price."""
    match node:
        case (
            nodes.Getattr(node=nodes.Name(name=record), attr=field)
            | nodes.Getitem(node=nodes.Name(name=record), arg=nodes.Const(value=field))
        ) if record in _RECORDS:
            yield f"{record}.{field}"
        case nodes.Name(name=record) if record in _RECORDS:
            raise ValueError(f"name a field of `{record}`, as in {{{{ {record}.name }}}}")
        case _:
            for child in node.iter_child_nodes():
                yield from _fields_in(child)
