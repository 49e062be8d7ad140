"""The command that finds each run's best learning rate."""

from typing import Any

import click

from gdviz.cli.options import HELP, opened, progress_bar, save_if_asked, scene_options, with_options
from gdviz.cli.output import print_pieces


@click.command(context_settings=HELP)
@click.argument("source")
@scene_options
@click.option("--starts", type=int, default=1, metavar="N", help="Try N starts: the run's own, and more in the range.")
@click.option("--format", "kind", type=click.Choice(["table", "json"]), default="table", show_default=True)
def tune(source: str, starts: int, kind: str, **options: Any) -> None:
    """Find the learning rate with which each run of SOURCE ends lowest. Ties go to the faster."""
    from gdviz import api

    scene = with_options(opened(source, options), options)
    with progress_bar("Tuning") as progress:
        tuned = api.tune(scene, starts=starts, progress=progress)
    save_if_asked(tuned.scene, options)
    print_pieces([tuned.as_json() if kind == "json" else tuned.as_table()])
