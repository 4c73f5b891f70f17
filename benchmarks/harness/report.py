"""Results, their targets, and Markdown tables."""

import os
import platform
import re
import shutil
import subprocess
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import psutil
import psycopg

_PACKAGES = ("video-pipeline", "dagster", "av", "dbos", "procrastinate", "pgqueuer", "asyncpg", "aiohttp", "uvloop")


@dataclass(frozen=True)
class Result:
    measure: str
    ours: str
    beside: str
    ratio: float | None
    target: str
    met: bool


def compared(measure, unit, ours, beside, name, *, at_least=None, at_most=None):
    """The ratio is always ours over theirs."""
    ratio = ours / beside
    target, met = (f"≥ {at_least:.3g}x", ratio >= at_least) if at_least else (f"≤ {at_most:.3g}x", ratio <= at_most)
    return Result(measure, f"{number(ours)} {unit}", f"{number(beside)} {unit}, {name}", ratio, target, met)


def number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def print_figures(title, medians, **headings):
    """A row for each contender, and a column for each figure that is given a heading."""
    rows = ([name, *(number(figures[figure]) for figure in headings)] for name, figures in medians.items())
    _print_table([title, *headings.values()], rows)


def print_results(results):
    def row(result):
        ratio = "" if result.ratio is None else f"{number(result.ratio)}x"
        return [result.measure, result.ours, result.beside, ratio, result.target, "met" if result.met else "missed"]

    _print_table(["Measure", "Ours", "Beside", "Ratio", "Target", "Result"], map(row, results))


def print_environment(lab):
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = psutil.virtual_memory().total / 2**30
    with lab.database() as url, psycopg.connect(url) as connection:
        postgres = connection.info.parameter_status("server_version").split()[0]
    software = [f"Python {platform.python_version()}", f"Postgres {postgres} (fsync on)"]
    if shutil.which("ffmpeg"):
        software.append(f"ffmpeg {subprocess.check_output(['ffmpeg', '-version'], text=True).split()[2]}")
    software += [f"{package} {version(package)}" for package in _PACKAGES]
    print(f"\n{os.cpu_count()} cores of {model[1] if model else platform.machine()}, {memory:.0f} GiB, Linux.")
    print(f"{', '.join(software)}.")


def _print_table(headings, rows):
    rows = [headings, *rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    print()
    for row in rows:
        print(f"| {' | '.join(map(str.ljust, row, widths))} |", flush=True)
