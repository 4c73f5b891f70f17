"""verify, judge, prune, db upgrade and db copy."""

from typing import Annotated

import typer

from video_pipeline.cli.common import AsJson, CatalogOption, Exit, finish, open_pipeline, print_json
from video_pipeline.words import counted


def verify(
    repair: Annotated[bool, typer.Option("--repair", help="Fetch or render faulty files again. Buys nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Check the stored files against their checksums. Exits with 1 if any is missing or damaged."""
    from video_pipeline.delivery.shop_sweep import sweep_shops
    from video_pipeline.operations import repairing
    from video_pipeline.operations.acting import this_person

    with open_pipeline() as pipeline:
        checked, faults = repairing.verify_objects(pipeline)
        if repair:
            repairing.repair(pipeline, this_person(), faults)
        swept = sweep_shops(pipeline) if repair else 0
        with pipeline.database.read() as tx:
            pruned = repairing.count_pruned(tx)
    if as_json:
        print_json({"checked": checked, "pruned": pruned, "deleted_from_shops": swept, "faults": faults})
    else:
        for fault in faults:
            print(f"{fault.problem} {fault.kind}: {fault.uri}")
        print(
            f"Checked {counted(checked, 'object')}: {len(faults):,} missing or damaged."
            + (f" {pruned:,} more were pruned." if pruned else "")
        )
        if swept:
            print(f"Deleted {counted(swept, 'video')} that the ledger had forgotten from the shop. Run `export`.")
        if faults and repair:
            print("A worker will download the clips and render the videos again. An import fetches the pictures.")
        elif faults:
            print("Restore them from a backup, or run `video-pipeline verify --repair`, which buys nothing.")
    finish(Exit.FAILED if faults else Exit.DONE)


def judge(catalog: CatalogOption = None) -> None:
    """Run the likeness check on clips that predate it. Exits with 3 if it withdraws any."""
    from video_pipeline.operations.acting import this_person
    from video_pipeline.operations.judging import judge_complete_clips

    with open_pipeline() as pipeline:
        judged = judge_complete_clips(pipeline, this_person(), catalog, lambda so_far: print(so_far, flush=True))
    if not judged.total:
        print("No complete clip is left to judge.")
    if judged.doubtful:
        print("To see the doubtful ones: video-pipeline review")
    for failure in judged.failures:
        print(f"Could not judge {failure}")
    if judged.failures:
        print("Their videos stay in the feeds. Run `video-pipeline verify --repair`, and then this command again.")
    finish(Exit.FAILED if judged.failures else Exit.AWAITING if judged.doubtful else Exit.DONE)


def prune(
    older_than: Annotated[
        float, typer.Option(min=0, metavar="MINUTES", help="Remove only temporary objects older than this.")
    ] = 60,
    keep_days: Annotated[
        float | None,
        typer.Option(min=0, metavar="N", help="Also delete videos, pictures and imported files unused for N days."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count what --keep-days would delete.")] = False,
) -> None:
    """Remove abandoned temporary objects, and the Dagster partitions of replaced jobs. Clips and lineage stay."""
    from video_pipeline.defs.outbox import catalogs_in_dagster
    from video_pipeline.operations import pruning
    from video_pipeline.operations.acting import this_person

    if dry_run and keep_days is None:
        raise typer.BadParameter("it needs --keep-days", param_hint="--dry-run")
    with open_pipeline() as pipeline:
        if keep_days is not None:
            print(pruning.prune(pipeline, this_person(), keep_days, dry_run=dry_run))
        if dry_run:
            return
        print(f"Removed {counted(pipeline.store.prune_scratch(older_than * 60), 'temporary object')}.")
        with pipeline.database.read() as tx:
            catalogs = catalogs_in_dagster(tx)
        if not catalogs:
            return
        from video_pipeline.defs.in_process import open_instance
        from video_pipeline.defs.names import Names
        from video_pipeline.defs.partitions import remove_replaced

        with open_instance(pipeline.settings) as instance:
            for catalog in catalogs:
                removed = remove_replaced(instance, pipeline, Names(catalog))
                print(f"{catalog}: removed {counted(removed, 'partition')}.")


def upgrade() -> None:
    """Create the ledger's tables, or upgrade them to this version."""
    from video_pipeline.db import schema
    from video_pipeline.pipeline import database_of
    from video_pipeline.settings import Settings

    database = database_of(Settings.load())
    if schema.revision_of(database):
        schema.upgrade(database)
    with open_pipeline(create=True):
        print(f"The database at {database} is at schema {schema.HEAD}.")


def copy(
    to: Annotated[str, typer.Option(metavar="URL", help="An empty Postgres database.", show_default=False)],
) -> None:
    """Move the ledger from SQLite to Postgres. The old one is closed, and its workers stop."""
    from video_pipeline.operations.acting import this_person
    from video_pipeline.operations.moving import move_ledger
    from video_pipeline.settings import Settings

    print(move_ledger(Settings.load(), this_person(), to))
