"""polars, loaded on a thread that lasts. On Windows it crashes once the thread that loaded it has ended."""

import threading
from contextlib import suppress
from importlib import import_module

__all__ = ["pl"]


def _load_and_stay(is_loaded: threading.Event) -> None:
    # The import below reports any failure.
    with suppress(Exception):
        import_module("polars")
    is_loaded.set()
    threading.Event().wait()


if threading.current_thread() is not threading.main_thread():
    threading.Thread(target=_load_and_stay, args=(_is_loaded := threading.Event(),), daemon=True).start()
    _is_loaded.wait()

import polars as pl  # noqa: E402
