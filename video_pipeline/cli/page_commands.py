"""review, and the pages that `ui` starts beside Dagster."""

import os
import signal
import subprocess
import sys
from threading import Thread
from typing import TYPE_CHECKING, Annotated

import typer

from video_pipeline.cli.common import open_pipeline
from video_pipeline.errors import PipelineError

if TYPE_CHECKING:
    from video_pipeline.settings import Settings

DEFAULT_PORT = 3001


def review(
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on; 0 picks a free one.")] = (
        DEFAULT_PORT
    ),
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    url: Annotated[str | None, typer.Option(help="The pages' address behind an HTTPS proxy.")] = None,
    beside_dagster: Annotated[bool, typer.Option(hidden=True)] = False,
) -> None:
    """Serve the pages, where people watch videos, review clips and see what needs them."""
    from video_pipeline.web.server import CannotListen, serve

    def announce(link: str) -> None:
        print(f"Review at {link}\nAnyone who has this link can approve, reject and buy. Ctrl+C stops.", flush=True)
        if beside_dagster:
            Thread(target=_stop_when_input_ends, daemon=True).start()

    try:
        with open_pipeline(create=True) as pipeline:
            serve(pipeline, host, port, url, announce)
    except CannotListen as error:
        if beside_dagster:
            raise PipelineError(f"{error}, so Dagster runs without the pages. Choose another --pages-port.") from None
        raise PipelineError(f"{error}. Choose another --port or --host.") from None


def start_pages_beside_dagster(settings: "Settings", host: str, port: int) -> dict[str, str]:
    """They end with this process, even after `exec` or a kill. Returns the variables for Dagster's links."""
    from video_pipeline.web.server import own_origin

    url = settings.pages_url if "pages_url" in settings.model_fields_set else None
    command = [sys.executable, "-m", "video_pipeline", "review", "--beside-dagster", f"--host={host}", f"--port={port}"]
    # Nothing is ever written: the pipe closes when this process is gone.
    reading, writing = os.pipe()
    os.set_inheritable(writing, True)
    subprocess.Popen([*command, f"--url={url}"] if url else command, stdin=reading)
    return {"VIDEO_PIPELINE_PAGES_URL": url or own_origin(host, port)}


def _stop_when_input_ends() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)
