"""Prompts and captions: the plan's text templates, filled from a product.

Only the plan's own text is ever compiled. A catalog's text is a value, and stays one.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

from jinja2 import StrictUndefined, TemplateSyntaxError, meta, nodes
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
# Jinja's own turn what is not a number, such as a formatted price, into 0.
_environment.filters.update(int=int, float=float)
_OBJECT_ADDRESS = re.compile(r" at 0x[0-9a-f]{6,}>")


class WordingError(PipelineError):
    """A template failed on one product's values."""


class Wording:
    """One text of one template, for one variant and locale."""

    def __init__(self, plan: Plan, place: Place, text: Text, variant: str, locale: str) -> None:
        self.place = place
        self._text = _compile(plan, place, text, locale)
        self._variant_texts: dict[str, _Compiled] = {}
        offered = plan.templates[str(place[1])].variants[variant]
        for name in filter(_is_variants, self._text.names):
            key = name.removeprefix("variant.")
            if key not in offered:
                hint = did_you_mean(key, offered)
                raise plan.origin.error(place, f"variant `{variant}` has no `{key}`; add it there.{hint}")
            own_place = ("templates", place[1], "variants", variant, key)
            self._variant_texts[name] = _compile(plan, own_place, offered[key], locale)
            if any(map(_is_variants, self._variant_texts[name].names)):
                raise plan.origin.error(own_place, "a variant's text cannot use `variant`")
        texts = (self._text, *self._variant_texts.values())
        self.names = {name for each in texts for name in each.names if not _is_variants(name)}
        """The values that decide the text, such as `product.name` and `locale`."""

    def render(self, values: Mapping[str, object]) -> str:
        own = self._variant_texts
        try:
            return self._text.render(*[own[n].fill(values) if n in own else values[n] for n in self._text.names])
        except Exception as error:  # a template can fail in any way that Python can
            raise WordingError(f"`{self.place[-1]}` could not be filled in ({error}); correct the template") from None


def compile_expression(plan: Plan, place: Place, text: str) -> tuple[list[str], Callable[..., Any]]:
    """An expression over `product`, with or without its braces. Also returns the product's fields that it uses."""
    bare = text.strip().removeprefix("{{").removesuffix("}}")
    names = _compile(plan, place, "{{" + bare + "}}", "").names
    if not all(name.startswith("product.") for name in names):
        raise plan.origin.error(place, "this can use only the fields of `product`")
    try:
        return [name.removeprefix("product.") for name in names], _environment.compile_expression(bare)
    except TemplateSyntaxError as error:
        raise plan.origin.error(place, f"this must be one expression: {error.message}") from None


class _Compiled:
    def __init__(self, source: str) -> None:
        tree = _environment.parse(source)
        if list(meta.find_referenced_templates(tree)):
            raise ValueError("a template cannot load other files")
        variables, known = meta.find_undeclared_variables(tree), (*_RECORDS, *SCALARS)
        for unknown in variables.difference(known):
            raise ValueError(f"`{unknown}` is not known here; use {', '.join(known)}.{did_you_mean(unknown, known)}")
        self.names = sorted(variables.intersection(SCALARS).union(_fields_in(tree)))
        self._template = _environment.from_string(tree)
        # Most texts only drop values into a sentence, which `format` does thirty times faster than the sandbox.
        pattern = _as_format_pattern(tree, self.names)
        self._render: Callable[..., str] = pattern.format if pattern is not None else lru_cache(1024)(self._in_sandbox)

    def render(self, *values: object) -> str:
        """Takes one value for each of `names`."""
        return self._render(*values).strip()

    def fill(self, values: Mapping[str, object]) -> str:
        return self.render(*map(values.__getitem__, self.names))

    def _in_sandbox(self, *values: object) -> str:
        context: dict[str, object] = {record: SimpleNamespace() for record in _RECORDS}
        for name, value in zip(self.names, values, strict=True):
            record, _, field = name.partition(".")
            if field:
                setattr(context[record], field, value)
            else:
                context[name] = value
        text = self._template.render(context)
        if _OBJECT_ADDRESS.search(text):
            raise ValueError("it prints a method or a list; a call may lack its `()`, or a filter its `| join`")
        return text


def _compile(plan: Plan, place: Place, text: Text, locale: str) -> _Compiled:
    source = text if isinstance(text, str) else for_locale(text, locale)
    if source is None:
        raise plan.origin.error(place, f"there is no text for {locale}; add one, or a `default`")
    try:
        return _compile_once(unicodedata.normalize("NFC", source))
    except TemplateSyntaxError as error:
        raise plan.origin.error(place, f"the template does not parse: {error.message}") from None
    except ValueError as error:
        raise plan.origin.error(place, str(error)) from None


_compile_once = lru_cache(1024)(_Compiled)


def _is_variants(name: str) -> bool:
    return name.startswith("variant.")


def _name_of(node: nodes.Node) -> str | None:
    """The value that a node names outright, such as `product.name`."""
    match node:
        case (
            nodes.Getattr(node=nodes.Name(name=record), attr=field)
            | nodes.Getitem(node=nodes.Name(name=record), arg=nodes.Const(value=field))
        ) if record in _RECORDS:
            return f"{record}.{field}"
    return None


def _fields_in(node: nodes.Node) -> Iterator[str]:
    """Fields must be named outright, so that we know before rendering whether a text shows a price."""
    if name := _name_of(node):
        yield name
    elif isinstance(node, nodes.Name) and node.name in _RECORDS:
        raise ValueError(f"name a field of `{node.name}`, as in {{{{ {node.name}.name }}}}")
    else:
        for child in node.iter_child_nodes():
            yield from _fields_in(child)


def _as_format_pattern(tree: nodes.Template, names: list[str]) -> str | None:
    """None unless the template is nothing but plain text and bare fields."""
    pattern = ""
    for statement in tree.body:
        for part in statement.nodes if isinstance(statement, nodes.Output) else [statement]:
            if isinstance(part, nodes.TemplateData):
                pattern += part.data.replace("{", "{{").replace("}", "}}")
            elif name := _name_of(part):
                pattern += f"{{{names.index(name)}!s}}"
            else:
                return None
    return pattern
