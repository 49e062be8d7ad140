"""Standard output, which may be a full disk or a pipe that its reader has left."""

import errno
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import click

from gdviz.errors import InputError

# Windows reports a closed pipe as an invalid argument.
_CLOSED_PIPE = (errno.EPIPE, errno.EINVAL)


def print_pieces(pieces: Iterable[str]) -> None:
    for piece in pieces:
        try:
            click.echo(piece.encode(), nl=False)
        except OSError as error:
            abandon_output()
            if error.errno in _CLOSED_PIPE:
                sys.exit(1)
            raise InputError(f"Cannot write to standard output: {error.strerror}.") from None


def abandon_output() -> None:
    """Python would try the unwritten text again as it exits, and print that failure too."""
    with suppress(OSError), Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), sys.stdout.fileno())
