"""Progress of long work, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """On a terminal, a bar that appears with the first report. In a log, a line for each quarter of a slow job."""
    began, shown = time.monotonic(), 0

    def report(share: float) -> None:
        nonlocal shown
        if sys.stderr.isatty():
            shown = 1
            click.echo(f"\r{label} [{'#' * round(30 * share):-<30}] {share:4.0%}", err=True, nl=False)
        elif time.monotonic() - began > 2 and int(4 * share) > shown:
            shown = int(4 * share)
            click.echo(f"{label}: {share:.0%}", err=True)

    try:
        yield report
    finally:
        if shown and sys.stderr.isatty():
            click.echo("\r\x1b[K", err=True, nl=False)
