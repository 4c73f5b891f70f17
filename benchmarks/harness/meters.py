"""Wall time, CPU and memory. Linux only."""

import os
import re
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil


@contextmanager
def stopwatch(server_pid=None):
    """Yields figures that are filled in at the end. CPU includes the programs that this process ran."""
    figures = {}
    server_cpu = tree_cpu(server_pid) if server_pid else 0
    cpu, wall = sum(os.times()[:4]), time.perf_counter()
    yield figures
    figures.update(wall=time.perf_counter() - wall, cpu=sum(os.times()[:4]) - cpu, ended_at=time.time())
    if server_pid:
        figures["server_cpu"] = tree_cpu(server_pid) - server_cpu


def tree_cpu(pid):
    """The CPU seconds of a process and all its descendants, including those that have exited."""
    root = psutil.Process(pid)
    while True:
        # One that exits meanwhile hands its time to its parent, and would count twice or not at all.
        with suppress(psutil.NoSuchProcess):
            tree = [root, *root.children(recursive=True)]
            seconds = sum(sum(process.cpu_times()[:4]) for process in tree)
            if set(tree) == {root, *root.children(recursive=True)}:
                return seconds
        if not root.is_running():
            raise psutil.NoSuchProcess(pid)


def peak_megabytes():
    """Of this process alone: `ru_maxrss` would start from the peak of the process that launched it."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6
