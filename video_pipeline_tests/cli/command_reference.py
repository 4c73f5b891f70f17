"""Writes docs/reference/commands.md from the commands' own help."""

from collections import Counter
from typing import Literal, get_args, get_origin

import typer.main

from video_pipeline.cli.main import app
from video_pipeline_tests.support.processes import ROOT

COMMANDS_PAGE = ROOT / "docs" / "reference" / "commands.md"
REWRITE = "python -m video_pipeline_tests.cli.command_reference"
# An option that this many commands share is explained once, at the top.
SHARED_FROM = 3


def commands(group, prefix=""):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{name} ")
        else:
            yield prefix + name, command


def parameters(command):
    return [each for each in command.params if not each.hidden]


def is_argument(parameter):
    return parameter.param_type_name == "argument"


def spelling(parameter):
    if is_argument(parameter):
        return parameter.metavar or parameter.name.upper()
    if parameter.is_flag:
        return parameter.opts[0]
    annotation = parameter.type_descriptor.annotation
    choices = "|".join(get_args(annotation) if get_origin(annotation) is Literal else ())
    return f"{'/'.join(parameter.opts)} {parameter.metavar or choices or parameter.name.upper()}"


def usage(parameter):
    written = spelling(parameter)
    return written if parameter.required or written.startswith("[") else f"[{written}]"


def explanation(parameter):
    default = f" Default: `{parameter.default}`." if parameter.default else ""
    return f"`{spelling(parameter)}`: {parameter.help}{default}"


def section(name, command, shared):
    needed = [usage(each) for each in parameters(command) if each.required or is_argument(each)]
    lines = [f"- {explanation(each)}" for each in parameters(command) if explanation(each) not in shared]
    also = [
        f"`{each.opts[0]}`" for each in parameters(command) if explanation(each) in shared and not is_argument(each)
    ]
    if also:
        lines.append(f"- {', '.join(also)}")
    return [f"## `{' '.join([name, *needed])}`", command.help, "\n".join(lines)]


def command_reference():
    root = typer.main.get_command(app)
    named = dict(commands(root))
    uses = Counter(explanation(each) for command in named.values() for each in parameters(command))
    shared = [line for line, count in uses.items() if count >= SHARED_FROM]
    parts = [
        "# Commands",
        f"<!-- Generated from `--help` by `{REWRITE}`. -->",
        root.epilog,
        "Run each as `video-pipeline COMMAND`. `video-pipeline --version` prints the version. Shared options:",
        "\n".join(f"- {line}" for line in shared),
    ]
    for name, command in named.items():
        parts += section(name, command, shared)
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    COMMANDS_PAGE.write_text(command_reference())
