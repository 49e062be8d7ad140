"""The command that puts gdviz in the system's launcher."""

import click

from gdviz.cli.options import HELP
from gdviz.cli.output import print_pieces


@click.command(context_settings=HELP)
@click.argument("action", type=click.Choice(["add", "remove"]))
def launcher(action: str) -> None:
    """Add gdviz to your Start menu, Applications folder or app menu, and open .gdviz files with it. Or undo that.

    It is for you alone, and needs no administrator. Add it again after moving gdviz or its Python.
    """
    from gdviz.desktop import add_launcher, this_system

    if action == "add":
        print_pieces([f"gdviz is in the launcher, and opens .gdviz files: {add_launcher()}\n"])
    else:
        this_system().remove()
        print_pieces(["gdviz is out of the launcher. Your scenes and settings stay.\n"])
