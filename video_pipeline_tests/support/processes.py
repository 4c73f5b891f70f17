"""Finding programs and ports, and waiting."""

import os
import shutil
import socket
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def find_program(name, package, also_in=()):
    """Skips the test where the program is missing, except in CI, where that is a failure."""
    folders = [os.environ["PATH"], ROOT / ".tools" / "bin", *also_in]
    if found := shutil.which(name, path=os.pathsep.join(map(str, folders))):
        return Path(found)
    message = f"`{name}` is not installed; install {package} (.ci/run does)"
    return pytest.fail(message) if os.environ.get("CI") else pytest.skip(message)


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


def wait_until(condition, seconds=60, every=0.05):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"not true after {seconds} s: {condition}")
        time.sleep(every)
    return result
