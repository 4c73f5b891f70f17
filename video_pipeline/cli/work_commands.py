"""run, work and ui."""

import os
import signal
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from video_pipeline.cli.catalog_commands import exit_status
from video_pipeline.cli.common import (
    CatalogOption,
    Exit,
    PlanFile,
    Skus,
    SourceOption,
    finish,
    open_pipeline,
    plan_and_pipeline,
)
from video_pipeline.cli.page_commands import DEFAULT_PORT, start_pages_beside_dagster

if TYPE_CHECKING:
    from video_pipeline.pipeline import Pipeline


def run(
    plan: PlanFile,
    source: SourceOption = None,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Run a trial of N products.")] = None,
    skus: Skus = None,
) -> None:
    """Import the catalog, make its videos and export them. With --limit or --sku, run a trial: publish nothing."""
    from video_pipeline.cli.delivery_view import print_what_is_left_out
    from video_pipeline.cli.import_view import print_report
    from video_pipeline.cli.progress import progress_bar
    from video_pipeline.defs.in_process import Materializer, open_instance
    from video_pipeline.delivery.withdrawing import watching_for_withdrawals
    from video_pipeline.imports.importing import Trial
    from video_pipeline.reports.deliveries import shop_statuses
    from video_pipeline.reports.status import count_catalog_jobs, count_trial_jobs
    from video_pipeline.storage.keys import report_key

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    trial = Trial(limit, skus or ()) if limit or skus else None
    with plan_and_pipeline(plan) as (loaded, pipeline), open_instance(pipeline.settings) as instance:
        materializer = Materializer(instance, pipeline, loaded, source, trial)
        report = materializer.import_catalog()
        print_report(report, pipeline.store.uri(report_key(report.import_id or 0)))
        if report.status in ("held", "rejected"):
            finish(exit_status(report))
        count = partial(count_trial_jobs if trial else count_catalog_jobs, catalog=loaded.catalog)
        with watching_for_withdrawals(pipeline), progress_bar(pipeline.database, count):
            materializer.make_videos()
        export = None if trial else materializer.export()
        _print_where(pipeline, loaded.catalog, manifest_uri=export.manifest_uri if export else None)
        if export:
            print_what_is_left_out(export)
        if export and loaded.delivers_to_shopify:
            materializer.deliver()
        with pipeline.database.read() as tx:
            for shop in shop_statuses(tx, loaded.catalog):
                print(f"shopify://{shop.shop}: {shop}")
            if trial and set(count(tx)) <= {"complete", "blocked"}:
                finish(exit_status(report))
        _finish_with_status(pipeline, loaded.catalog, exit_status(report))


def work(
    until_idle: Annotated[
        bool,
        typer.Option("--until-idle", help="Stop when every job is done or waits for a person, budget or provider."),
    ] = False,
    catalog: CatalogOption = None,
    metrics_port: Annotated[
        int | None, typer.Option(min=1, max=65535, metavar="PORT", help="Serve Prometheus metrics on this port.")
    ] = None,
    metrics_host: Annotated[
        str, typer.Option(metavar="HOST", help="Where the metrics listen, with no login.")
    ] = "127.0.0.1",
) -> None:
    """Work on the queue without Dagster. Any number of workers may run, on any host."""
    from video_pipeline.cli.progress import progress_bar
    from video_pipeline.delivery.withdrawing import watching_for_withdrawals, withdrawing
    from video_pipeline.operations import pausing
    from video_pipeline.operations.acting import this_person
    from video_pipeline.operations.alerting import watching_for_troubles
    from video_pipeline.queue.catalogs import require_catalog
    from video_pipeline.queue.turn import turn
    from video_pipeline.reports.status import count_catalog_jobs
    from video_pipeline.spending.scope import Scope
    from video_pipeline.worker.loop import Worker
    from video_pipeline.worker.milestones import Milestone

    with open_pipeline(create=True) as pipeline:
        with turn(pipeline.database, this_person()) as queue:
            require_catalog(queue.tx, catalog)
            pausing.probe_paused_accounts(queue)
        worker = Worker(pipeline, Scope(catalog))
        if metrics_port:
            _serve_metrics(pipeline, catalog, metrics_host, metrics_port)

        def stop(number: int, _: object) -> None:
            # A second signal ends the process at once, which is as safe, but may leave submits to reconcile.
            signal.signal(number, signal.SIG_DFL)
            worker.stop()

        signal.signal(signal.SIGINT, stop)
        signal.signal(signal.SIGTERM, stop)
        count = partial(count_catalog_jobs, catalog=catalog)
        with (
            withdrawing(pipeline),
            watching_for_withdrawals(pipeline),
            watching_for_troubles(pipeline),
            progress_bar(pipeline.database, count),
        ):
            worker.run(Milestone.IDLE if until_idle else None)
        if not worker.stopping:
            _finish_with_status(pipeline, catalog, Exit.DONE)


def ui(
    port: Annotated[int, typer.Option(help="Dagster's port.")] = 3000,
    host: Annotated[str, typer.Option(help="Dagster has no login, so keep this on loopback.")] = "127.0.0.1",
    pages_port: Annotated[int, typer.Option(min=1, max=65535, help="The port of the pages.")] = DEFAULT_PORT,
) -> None:
    """Start Dagster and the pages. While Dagster runs, it buys whatever is queued, within the budget."""
    from video_pipeline.defs.instance import dagster_environment
    from video_pipeline.errors import PipelineError
    from video_pipeline.plan.loading import plan_files
    from video_pipeline.sample_project import sample_file

    with open_pipeline(create=True) as pipeline:
        settings = pipeline.settings
    if not any(file.exists() for file in plan_files(settings.plans)):
        raise PipelineError(f"there is no plan in `{settings.plans}`; set VIDEO_PIPELINE_PLANS to a plan or its folder")
    workspace = "workspace.yaml" if Path("workspace.yaml").is_file() else str(sample_file("workspace.yaml"))
    # Without Dagster's advice to use `dg dev`, which is not the user's to follow here.
    command = [
        sys.executable,
        "-W",
        "ignore:Function `dev_command`",
        "-m",
        "dagster",
        "dev",
        "--workspace",
        workspace,
        "--host",
        host,
        "--port",
        str(port),
    ]
    print(f"Dagster will be at http://{host}:{port}", flush=True)
    if "DAGSTER_HOME" not in os.environ and Path("dagster.yaml").is_file():
        print(
            "This folder's dagster.yaml is copied into Dagster's home, so it applies despite the warning below.",
            flush=True,
        )
    links = start_pages_beside_dagster(settings, host, pages_port)
    # A script's `&` leaves SIGINT ignored, and Dagster would then ignore SIGTERM too.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execve(sys.executable, command, os.environ | dagster_environment(settings) | links)


def _serve_metrics(pipeline: "Pipeline", catalog: str | None, host: str, port: int) -> None:
    from prometheus_client import start_http_server

    from video_pipeline.errors import PipelineError
    from video_pipeline.reports.metrics import registry_of

    try:
        start_http_server(port, host, registry_of(pipeline, catalog))
    except (OSError, UnicodeError) as error:
        raise PipelineError(f"cannot serve metrics on {host}:{port}: {error}; choose another host or port") from None


def _print_where(pipeline: "Pipeline", catalog: str, *, manifest_uri: str | None) -> None:
    """A trial has no manifest."""
    from video_pipeline.cli.terminal import say
    from video_pipeline.reports.lineage import latest_videos

    with pipeline.database.read() as tx:
        keys = latest_videos(tx, catalog, is_trial=not manifest_uri, most=4)
    if keys:
        say("\nSome of the videos:")
        for key in keys:
            say(f"  {pipeline.store.uri(key)}")
    if keys and manifest_uri:
        say(f"All of them are listed in\n  {manifest_uri}")


def _finish_with_status(pipeline: "Pipeline", catalog: str | None, at_least: Exit) -> NoReturn:
    from video_pipeline.cli.status_view import print_what_waits
    from video_pipeline.reports.status import queue_status

    with pipeline.database.read() as tx:
        status = queue_status(tx, catalog)
    print_what_waits(status)
    finish(Exit.AWAITING if status.awaits_someone else at_least)
