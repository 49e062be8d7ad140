"""The command line. Commands import the rest of gdviz only once they run, so that --help is instant."""

import os
import sys
from collections.abc import Callable, Sequence

import click

from gdviz.cli.commands import COMMANDS, window
from gdviz.cli.output import abandon_output
from gdviz.errors import InputError
from gdviz.pauses import without_pauses

_BAD_INPUT = 2
_INTERRUPTED = 130


def _print_error(message: str) -> None:
    click.echo(f"gdviz: {message}", err=True)


def main(arguments: Sequence[str] | None = None, complain: Callable[[str], None] = _print_error) -> None:
    # gdviz's matrices are thin, and a second BLAS thread slows them several times over on a busy machine.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A space keeps click from reading -x^2 as options.
    words = [
        f" {word}" if word[:1] == "-" and word[:2] != "--" and word not in ("-o", "-h") else word
        for word in (sys.argv[1:] if arguments is None else arguments)
    ]
    name = words.pop(0) if words and words[0] in COMMANDS else ""
    try:
        with without_pauses():
            COMMANDS.get(name, window).main(words, f"gdviz {name}".strip(), standalone_mode=False)
    except (InputError, click.ClickException) as error:
        complain(error.format_message() if isinstance(error, click.ClickException) else str(error))
        sys.exit(_BAD_INPUT)
    except OSError as error:
        # click prints the help and the version itself.
        abandon_output()
        complain(str(error))
        sys.exit(_BAD_INPUT)
    except MemoryError:
        complain("There is not enough memory for this. Use fewer steps or runs.")
        sys.exit(_BAD_INPUT)
    except click.Abort:
        _print_error("cancelled.")
        sys.exit(_INTERRUPTED)
