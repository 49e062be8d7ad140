"""Output to a file object, by way of the writers of files."""

import io
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from gdviz.errors import InputError
from gdviz.files import writing

_TEXT = (".svg", ".html", ".txt", ".csv", ".json", ".tex")


@runtime_checkable
class FileObject(Protocol):
    def write(self, data: Any, /) -> Any: ...


@contextmanager
def into(stream: FileObject, kind: str | None) -> Iterator[Path]:
    """Yields a path to write, which then goes into the stream. Without a format, the stream's name gives it, or PNG."""
    name = Path(str(getattr(stream, "name", "")))
    suffix = f".{kind.lower().lstrip('.')}" if kind else name.suffix.lower() or ".png"
    is_text = isinstance(getattr(stream, "file", stream), io.TextIOBase)
    if not suffix[1:].isalnum():
        raise InputError(f"The format must be one such as png, pdf or csv, not '{kind}'.")
    if is_text and suffix not in _TEXT:
        raise InputError(f"A {suffix} file is not text. Open the file object in binary mode, or give another format.")
    with tempfile.TemporaryDirectory() as folder:
        yield (path := Path(folder, f"output{suffix}"))
        with writing(name), path.open("r" if is_text else "rb", encoding="utf-8-sig" if is_text else None) as file:
            try:
                shutil.copyfileobj(file, stream)
            except ValueError as error:
                raise InputError(f"Cannot write to the file object: {error}.") from None
