"""status, show and providers."""

from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from video_pipeline.cli.common import AsJson, CatalogOption, Exit, finish, open_pipeline, print_json
from video_pipeline.errors import PipelineError

if TYPE_CHECKING:
    from video_pipeline.pipeline import Pipeline


def status(
    catalog: CatalogOption = None,
    as_json: AsJson = False,
    prometheus: Annotated[bool, typer.Option("--prometheus", help="Print Prometheus metrics.")] = False,
    check: Annotated[
        bool, typer.Option("--check", help="Print only troubles, and alert the webhook. Exits with 3 if there are any.")
    ] = False,
) -> None:
    """Show jobs by state, spend, blocks, pauses and parked jobs, and what to do next."""
    from video_pipeline.cli.status_view import print_status
    from video_pipeline.reports.status import backlogs, queue_status

    with open_pipeline() as pipeline:
        with pipeline.database.read() as tx:
            found = queue_status(tx, catalog)
        if catalog and not found.catalogs:
            raise PipelineError(f"no catalog named `{catalog}` has been imported; leave --catalog out to see them all")
        if check and not found.catalogs:
            raise PipelineError(
                "nothing has been imported here; check VIDEO_PIPELINE_HOME and VIDEO_PIPELINE_DATABASE_URL"
            )
        if check:
            _check(pipeline, catalog, as_json)
        if prometheus:
            _print_metrics(pipeline, catalog)
            return
        with pipeline.database.read() as tx:
            to_buy = backlogs(tx, catalog)
    if as_json:
        print_json(vars(found) | {"backlogs": to_buy})
    else:
        print_status(found, to_buy)


def _check(pipeline: "Pipeline", catalog: str | None, as_json: bool) -> NoReturn:
    from video_pipeline.cli.terminal import say
    from video_pipeline.operations.alerting import send_alerts_or_warn
    from video_pipeline.reports.troubles import troubles

    found = troubles(pipeline, catalog)
    if as_json:
        print_json({"troubles": found})
    else:
        say("\n".join(map(str, found)) or "Nothing needs a person.")
    send_alerts_or_warn(pipeline)
    finish(Exit.AWAITING if found else Exit.DONE)


def _print_metrics(pipeline: "Pipeline", catalog: str | None) -> None:
    from prometheus_client import generate_latest

    from video_pipeline.reports.metrics import registry_of

    print(generate_latest(registry_of(pipeline, catalog)).decode(), end="")


def show(
    name: Annotated[
        str | None, typer.Argument(metavar="KEY_OR_SKU_OR_FILE", help="Also a checksum, or a provider's job id.")
    ] = None,
    import_id: Annotated[
        int | None, typer.Option("--import", min=1, max=2**62, help="Show what this import changed.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show a video's import, row, snapshot, request, attempts, cost and history."""
    from video_pipeline.cli import lineage_view
    from video_pipeline.reports import lineage

    if (name is None) == (import_id is None):
        raise typer.BadParameter("name a job key, a SKU or a video file, or pass --import ID")
    with open_pipeline() as pipeline, pipeline.database.read() as tx:
        if import_id:
            record = lineage.import_lineage(tx, pipeline.store, import_id, None if as_json else lineage_view.KEYS_SHOWN)
            (print_json if as_json else lineage_view.print_import)(record)
            return
        jobs = lineage.lineages(tx, pipeline.store, lineage.find_jobs(tx, name or ""))
        if as_json:
            print_json(
                {
                    "jobs": [
                        vars(job) | {"is_pruned": job.is_pruned, "history": lineage.history_of(tx, job)} for job in jobs
                    ]
                }
            )
        elif len({job.clip_id for job in jobs}) == 1:
            lineage_view.print_job(jobs[0], lineage.history_of(tx, jobs[0]))
            if len(jobs) > 1:
                print("\nThese jobs share its clip:")
                lineage_view.print_jobs(jobs)
        else:
            lineage_view.print_jobs(jobs)


def providers(
    name: Annotated[str | None, typer.Argument(metavar="[PROVIDER]", help="Only this provider.")] = None,
    test: Annotated[bool, typer.Option("--test", help="Test the provider's key. Buys nothing.")] = False,
    base_url: Annotated[str | None, typer.Option(metavar="URL", help="Test the key on this server.")] = None,
    key_from: Annotated[str | None, typer.Option(metavar="VARIABLE", help="The variable that holds the key.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the providers and their known models, or test a key."""
    from video_pipeline.cli.provider_view import describe, print_providers, test_key
    from video_pipeline.providers.registry import provider_class, provider_names

    if test and not name:
        raise typer.BadParameter("name the provider whose key to test")
    if test and name:
        problem = test_key(name, base_url, key_from)
        if as_json:
            print_json({"provider": name, "works": problem is None, "problem": problem})
        else:
            print(f"{name}: {problem or 'the key works.'}")
        finish(Exit.FAILED if problem else Exit.DONE)
    listed = [describe(provider_class(each)) for each in ([name] if name else provider_names())]
    (print_json if as_json else print_providers)(listed)
