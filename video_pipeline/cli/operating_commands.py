"""pause, resume, confirm, block, unblock, retire, retry, resolve, approve and reject."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from video_pipeline.cli.common import (
    CatalogOption,
    ErrorClassOption,
    Everything,
    KeepExisting,
    Keys,
    ProviderOption,
    Skus,
    job_filter,
    open_pipeline,
)
from video_pipeline.words import counted

if TYPE_CHECKING:
    from video_pipeline.queue.turn import Queue

By = Annotated[str | None, typer.Option("--by", metavar="NAME", help="Who did it; your login by default.")]
ProductIds = Annotated[list[str], typer.Argument(metavar="ID...", help="The ids of products, or of their items.")]
_WORKERS_GO_ON = "A worker or Dagster does the rest."


@contextmanager
def _acting(by: str | None, *, create: bool = False) -> Iterator["Queue"]:
    from video_pipeline.operations.acting import acting, this_person

    with open_pipeline(create=create) as pipeline, acting(pipeline, by or this_person()) as queue:
        yield queue


def pause(
    catalog: CatalogOption = None,
    provider: ProviderOption = None,
    reason: Annotated[str, typer.Option(help="Shown in `status`.")] = "no reason given",
    by: By = None,
) -> None:
    """Stop buying clips, on all workers. Paid clips are still collected."""
    from video_pipeline.operations import pausing

    with _acting(by, create=True) as queue:
        paused = pausing.pause(queue, catalog, provider, reason)
    print(f"Paused {paused.scope}. `video-pipeline resume` ends the pause.")


def resume(catalog: CatalogOption = None, provider: ProviderOption = None, by: By = None) -> None:
    """End pauses, and queue the jobs of terminated Dagster runs again."""
    from video_pipeline.operations import pausing

    with _acting(by) as queue:
        resumed = pausing.resume(queue, catalog, provider)
    print(resumed)


def budget(
    usd_per_month: Annotated[
        float | None, typer.Option(metavar="N", help="Set the cap, in dollars for a UTC month.", show_default=False)
    ] = None,
    no_cap: Annotated[bool, typer.Option("--no-cap", help="Remove the cap. Each plan's budget still applies.")] = False,
    by: By = None,
) -> None:
    """Show or set the monthly cap over all catalogs."""
    from video_pipeline.operations import budgeting
    from video_pipeline.operations.acting import this_person

    with open_pipeline(create=no_cap or usd_per_month is not None) as pipeline:
        print(budgeting.change_monthly_cap(pipeline, by or this_person(), usd_per_month, no_cap=no_cap))


def confirm(
    name: Annotated[str | None, typer.Argument(metavar="[CATALOG]", help="The same as --catalog.")] = None,
    catalog: CatalogOption = None,
    keep_existing: KeepExisting = False,
    by: By = None,
) -> None:
    """Release one hold: a held import, or clips that would be bought again."""
    from video_pipeline.cli.import_view import print_report
    from video_pipeline.operations import confirming
    from video_pipeline.operations.acting import this_person

    with open_pipeline() as pipeline:
        confirmed = confirming.confirm(pipeline, by or this_person(), catalog or name, keep_existing=keep_existing)
    if confirmed.report:
        print_report(confirmed.report)
    print(confirmed)


def renew(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Product ids.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every product with a kept clip.")] = False,
    catalog: CatalogOption = None,
    by: By = None,
) -> None:
    """Replace the clips that --keep-existing kept. Buys new ones with the current plan."""
    from video_pipeline.cli.import_view import print_report
    from video_pipeline.operations import renewing
    from video_pipeline.operations.acting import this_person

    if bool(ids) == everything:
        raise typer.BadParameter("name the products, or pass --all")
    with open_pipeline() as pipeline:
        renewed = renewing.renew(pipeline, by or this_person(), ids or None, catalog)
    for report in renewed.reports:
        print_report(report)
    print(renewed)


def block(
    ids: ProductIds,
    reason: Annotated[str, typer.Option(help="Shown in `status` and `show`.", show_default=False)],
    catalog: CatalogOption = None,
    by: By = None,
) -> None:
    """Withdraw these products' videos at once, and buy nothing for them until `unblock`."""
    from video_pipeline.cli.terminal import say
    from video_pipeline.operations import blocking

    with _acting(by) as queue:
        blocked = blocking.block(queue, ids, reason, catalog)
    say(str(blocked))


def unblock(ids: ProductIds, catalog: CatalogOption = None, by: By = None) -> None:
    """End the blocks on these products."""
    from video_pipeline.cli.terminal import say
    from video_pipeline.operations import blocking

    with _acting(by) as queue:
        unblocked = blocking.unblock(queue, ids, catalog)
    say(str(unblocked))


def retire(
    catalog: Annotated[str, typer.Argument(help="The catalog's name.")],
    prepared: Annotated[bool, typer.Option("--prepared", help="Only cancel its `import --prepare`.")] = False,
    by: By = None,
) -> None:
    """Stop making and publishing a catalog's videos. Importing it again brings them back."""
    from video_pipeline.operations import retiring
    from video_pipeline.operations.acting import this_person

    with open_pipeline() as pipeline:
        if prepared:
            was_prepared = retiring.retire_preparation(pipeline, by or this_person(), catalog)
            print(f"Ended the preparation of {catalog}." if was_prepared else f"Nothing is prepared for {catalog}.")
            return
        jobs = retiring.retire(pipeline, by or this_person(), catalog)
    print(f"Retired {catalog} and its {counted(jobs, 'job')}. Remove its plan too, or its schedule will bring it back.")


def retry(
    keys: Keys = None,
    skus: Skus = None,
    catalog: CatalogOption = None,
    error_class: ErrorClassOption = None,
    everything: Everything = False,
    by: By = None,
) -> None:
    """Try parked jobs once more. A finished clip is collected again; a failed one is bought again."""
    from video_pipeline.operations import retrying

    jobs = job_filter(keys, skus, catalog, error_class, everything)
    with _acting(by) as queue:
        retried = retrying.retry(queue, jobs)
    print(retried)


def resolve(
    keys: Keys = None,
    adopt: Annotated[str | None, typer.Option(metavar="REMOTE_ID", help="Collect the job with this id.")] = None,
    not_sent: Annotated[bool, typer.Option("--not-sent", help="The provider never got it. Send it.")] = False,
    resend: Annotated[bool, typer.Option("--resend", help="Send it again, and accept paying twice.")] = False,
    skus: Skus = None,
    catalog: CatalogOption = None,
    error_class: ErrorClassOption = None,
    everything: Everything = False,
    by: By = None,
) -> None:
    """Settle an unknown submit, after you have looked for it at the provider."""
    from video_pipeline.operations import resolving

    chosen = [how for how, stated in zip(resolving.Resolution, (adopt, not_sent, resend), strict=True) if stated]
    if len(chosen) != 1:
        raise typer.BadParameter("choose one of --adopt REMOTE_ID, --not-sent and --resend")
    jobs = job_filter(keys, skus, catalog, error_class, everything)
    with _acting(by) as queue:
        clips = resolving.resolve(queue, jobs, chosen[0], adopt)
    print(f"Resolved {counted(clips, 'clip')}. {_WORKERS_GO_ON}")


def approve(
    keys: Keys = None, skus: Skus = None, catalog: CatalogOption = None, everything: Everything = False, by: By = None
) -> None:
    """Approve clips and copy under review. Approving a clip covers all its videos, at any later price."""
    from video_pipeline.operations import reviewing

    jobs = job_filter(keys, skus, catalog, None, everything)
    with _acting(by) as queue:
        decided = reviewing.approve(queue, jobs)
    print(f"Approved {decided}.")


def reject(
    reason: Annotated[str, typer.Option(help="Kept in the history.", show_default=False)],
    keys: Keys = None,
    new_take: Annotated[bool, typer.Option("--new-take", help="Buy the clip again.")] = False,
    skus: Skus = None,
    catalog: CatalogOption = None,
    everything: Everything = False,
    by: By = None,
) -> None:
    """Reject clips and copy, and withdraw their videos. To keep a whole product out, use `block`."""
    from video_pipeline.operations import renewing, reviewing

    jobs = job_filter(keys, skus, catalog, None, everything)
    with _acting(by) as queue:
        decided = reviewing.reject(queue, jobs, reason, new_take=new_take)
    if new_take:
        with open_pipeline() as pipeline:
            renewing.renew_for_new_takes(pipeline, queue.actor)
    print(f"Rejected {decided}." + (f" New takes are queued. {_WORKERS_GO_ON}" if new_take and decided.clips else ""))
    print("A new picture or prompt gives a new video. To keep the product out even then: video-pipeline block ID")
