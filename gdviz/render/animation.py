"""Animations: GIF, MP4 and numbered frames. Each frame is written and dropped before the next."""

from collections.abc import Generator
from contextlib import ExitStack, suppress
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QImage, QPainter

from gdviz.errors import InputError
from gdviz.figures.view import Immediate
from gdviz.files import replacing, writing
from gdviz.render.buffers import as_array
from gdviz.render.frames import frame_paths, old_tail
from gdviz.render.pacing import even_steps, paced_steps
from gdviz.render.painter import CachingPainter
from gdviz.render.palette import UNCHANGED, Palette
from gdviz.render.stills import Picture
from gdviz.scene.results import Result
from gdviz.scene.scene import with_display

_ORBIT_DEGREES_A_SECOND = 15
# The codes of ITU-T H.273, and FFmpeg's for the range.
_BT709, _SRGB_CURVE, _LIMITED_RANGE = 1, 13, 1


class Film:
    """The frames of a result, up to `last_step`."""

    def __init__(self, result: Result, last_step: int, picture: Picture) -> None:
        self.result, self.picture = replace(result, scene=with_display(result.scene, phase=None)), picture
        options, first = picture.options, picture.options.from_step or 0
        if first > last_step:
            raise InputError(f"The animation cannot begin at step {first:,}: it ends at step {last_step:,}.")
        self.count, self.fps = options.frame_count, options.fps
        span = first, last_step, self.count
        self.steps: list[int] = (even_steps(*span) if options.pace == "even" else paced_steps(result, *span)).tolist()
        self._store, self._painter, self._image = Immediate(), CachingPainter(is_film=True), picture.blank()

    def frame(self, index: int) -> QImage:
        """The same image every time, painted anew."""
        result, camera = self.result, self.result.scene.display.camera
        if self.picture.options.orbit:
            azimuth = (camera.azimuth + _ORBIT_DEGREES_A_SECOND * index / self.fps) % 360
            turned = msgspec.structs.replace(camera, azimuth=azimuth)
            result = replace(result, scene=with_display(result.scene, camera=turned))
        step, last = self.steps[index], f"{self.steps[-1]:,}"
        counter = f"step {step:,} of {last}" if self.picture.options.counter else ""
        page = self.picture.page(result, step, self._store, counter)
        if self.picture.theme.transparent:
            self._image.fill(0)
        with QPainter(self._image) as painter:
            painter.scale(self.picture.scale, self.picture.scale)
            self._painter.paint(painter, page, self.picture.theme)
        return self._image


def write_gif(film: Film, path: Path) -> Generator[None, None, None]:
    """One palette for all frames, and in each only the pixels that changed."""
    from PIL import GifImagePlugin, Image

    count, fps = film.count, film.fps
    if fps > 50:
        raise InputError("A GIF plays at most 50 frames a second.")
    palette = Palette(_samples(film), _inks(film), film.picture.theme.paper)
    previous = None
    with replacing(path) as scratch, scratch.open("wb") as file:
        for index in range(count):
            pixels = as_array(film.frame(index)).view(np.uint32)[..., 0]
            changed = np.ones(pixels.shape, dtype=bool) if previous is None else pixels != previous
            # A frame needs a pixel even when nothing moved.
            changed[0, 0] |= not changed.any()
            rows, columns = np.flatnonzero(changed.any(axis=1)), np.flatnonzero(changed.any(axis=0))
            box = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
            indices = np.full(pixels[box].shape, UNCHANGED, dtype=np.uint8)
            indices[changed[box]] = palette.nearest(pixels[box][changed[box]])
            patch = Image.fromarray(indices)
            if previous is None:
                patch.putpalette(palette.bytes)
                file.writelines(GifImagePlugin.getheader(patch, info={"loop": 0, "optimize": False})[0])
            # Frame times are whole hundredths of a second, so the rounding is spread over the frames.
            duration = 10 * (round(100 * (index + 1) / fps) - round(100 * index / fps))
            corner = int(columns[0]), int(rows[0])
            file.writelines(
                GifImagePlugin.getdata(patch, corner, duration=duration, transparency=UNCHANGED, disposal=1)
            )
            previous = pixels.copy()
            yield
        file.write(b";")


def _inks(film: Film) -> list[str]:
    theme = film.picture.theme
    return list(dict.fromkeys([*(theme.pen(run.run.colour).colour for run in film.result.shown), theme.ink]))


def _samples(film: Film) -> NDArray[np.uint32]:
    stride = 1 + max(film.picture.size) // 1200
    frames = (as_array(film.frame(index)) for index in (film.count // 3, film.count - 1))
    return np.concatenate([pixels[::stride, ::stride].copy() for pixels in frames]).view(np.uint32)


def write_mp4(film: Film, path: Path) -> Generator[None, None, None]:
    try:
        import av
    except ImportError:
        raise InputError(
            "MP4 needs the video extra. In gdviz's folder, run: pip install '.[video]' (or: pip install av)"
        ) from None
    # H.264 takes only even sizes.
    width, height = (side + side % 2 for side in film.picture.size)
    try:
        # With its index first, it plays before all of it has loaded.
        with replacing(path) as scratch, av.open(str(scratch), "w", "mp4", {"movflags": "+faststart"}) as movie:
            stream = movie.add_stream(
                "h264", Fraction(film.fps).limit_denominator(1001), {"crf": "18", "preset": "veryfast"}
            )
            assert isinstance(stream, av.VideoStream)
            codec = stream.codec_context
            codec.width, codec.height, codec.pix_fmt = width, height, "yuv420p"
            # Untagged, each player would guess how to read the colours.
            codec.colorspace = codec.color_primaries = _BT709
            codec.color_trc, codec.color_range = _SRGB_CURVE, _LIMITED_RANGE
            for index in range(film.count):
                pixels = as_array(film.frame(index))
                padded = np.pad(pixels, ((0, height - pixels.shape[0]), (0, width - pixels.shape[1]), (0, 0)), "edge")
                frame = av.VideoFrame.from_ndarray(padded, "bgra")
                movie.mux(
                    stream.encode(
                        frame.reformat(format="yuv420p", dst_colorspace=_BT709, dst_color_range=_LIMITED_RANGE)
                    )
                )
                yield
            movie.mux(stream.encode())
    except av.FFmpegError as error:
        raise InputError(f"Cannot encode {path.name}: {error.strerror}.") from None


def write_frames(film: Film, pattern: Path) -> Generator[None, None, None]:
    """No frame appears under its name until all are made. What is left of a longer sequence then goes."""
    folder, count = pattern.parent, film.count
    with writing(pattern), ExitStack() as frames:
        if not folder.is_dir():
            folder.mkdir()
            frames.callback(_remove_if_empty, folder)
        tail = old_tail(pattern, count)
        for index, path in enumerate(frame_paths(pattern, range(count))):
            # Waiting for the disk would take as long as painting a frame.
            frames.enter_context(replacing(path, sync=False)).write_bytes(film.picture.encoded(film.frame(index)))
            yield
        frames.close()
        for path in reversed(tail):
            path.unlink(missing_ok=True)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


MOVIES = {".gif": write_gif, ".mp4": write_mp4}
