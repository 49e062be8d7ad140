"""What every system's entry is made of."""

from importlib.resources import files
from io import BytesIO
from pathlib import Path

from PySide6.QtCore import QStandardPaths

from gdviz.files import write_bytes, writing

NAME = "gdviz"
APP_ID = "local.gdviz"
SUMMARY = "See gradient descent at work"
SCENE_NAME = "gdviz scene"
MIME_TYPE = "application/x-gdviz"

Location = QStandardPaths.StandardLocation


def folder(location: Location) -> Path:
    return Path(QStandardPaths.writableLocation(location))


def put(path: Path, content: str | bytes) -> None:
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
    write_bytes(path, content.encode(errors="surrogateescape") if isinstance(content, str) else content)


def icon_svg() -> bytes:
    return (files("gdviz.resources") / "icon.svg").read_bytes()


def icon_as(kind: str, side: int, margin: int = 0) -> bytes:
    """In Pillow's ICO or ICNS, which hold the smaller sizes too."""
    from PIL import Image
    from PySide6.QtCore import QRectF
    from PySide6.QtGui import QImage, QPainter
    from PySide6.QtSvg import QSvgRenderer

    image = QImage(side, side, QImage.Format.Format_RGBA8888)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(icon_svg()).render(painter, QRectF(margin, margin, side - 2 * margin, side - 2 * margin))
    Image.frombytes("RGBA", (side, side), bytes(image.constBits())).save(file := BytesIO(), kind)
    return file.getvalue()
