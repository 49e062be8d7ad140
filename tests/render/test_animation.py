import av
import numpy as np
import pytest
from PIL import Image

import gdviz
from gdviz.figures.theme import LIGHT
from gdviz.options import ExportOptions
from gdviz.render.animation import Film
from gdviz.render.stills import Picture
from tests.support import count_colour, rgb

pytestmark = pytest.mark.usefixtures("qapp")


def film_of(result, last=None, **options):
    return Film(result, last or result.last_step, Picture.of(result, ExportOptions(**options), True))


@pytest.mark.parametrize("noise", [0, 0.3])
def test_time_goes_where_the_path_moves(noise):
    # The distance falls by 5% a step, so all but 1% of the way is behind by step 90.
    result = gdviz.run("x^2 + y^2", start=(3, 2), optimizers=f"gd:lr=0.025,noise={noise}", steps=20_000, tol=0)
    steps = np.array(film_of(result).steps)
    assert (len(steps), steps[0], steps[-1], np.diff(steps).min()) == (120, 0, 20_000, 0)
    assert (steps <= 90).mean() > 0.45
    assert (np.array(film_of(result, pace="even").steps) <= 90).sum() == 1


def test_a_late_escape_gets_its_frames():
    # y grows by 2% a step from 1e-12, and reaches 0.01 at step 1,163.
    result = gdviz.run("x^2 + (y^2 - 1)^2", start=(0, 1e-12), optimizers="gd:lr=0.005", steps=3000, tol=0)
    steps = np.array(film_of(result).steps)
    assert ((steps > 1163) & (steps < 1600)).mean() > 0.6


def test_a_range_of_steps_and_its_counter(tmp_path):
    result = gdviz.run("bowl", steps=50, tol=0)
    steps = film_of(result, 30, from_step=10).steps
    assert sorted(set(steps)) == list(range(10, 31))
    for counter in (True, False):
        gdviz.export(result, tmp_path / f"{counter}%d.png", size=(480, 360), duration=1, fps=2, counter=counter)
    rows, columns, _ = np.nonzero(rgb(tmp_path / "True1.png") != rgb(tmp_path / "False1.png"))
    assert rows.max() < 70 < 280 < columns.min()
    with pytest.raises(gdviz.InputError, match="ends at step 50"):
        gdviz.export(result, tmp_path / "a.gif", from_step=51)


def test_a_gif_keeps_the_colours_of_six_runs_on_a_surface(tmp_path):
    result = gdviz.run("beale", optimizers=["gd", "momentum", "nesterov", "adagrad", "rmsprop", "adam"], steps=100)
    gdviz.export(result, tmp_path / "a.gif", "surface", size=(640, 480), duration=1, fps=3)
    with Image.open(tmp_path / "a.gif") as film:
        film.seek(2)
        last = np.array(film.convert("RGB")).astype(int)
    assert min(count_colour(last[60:], colour, 1) for colour in LIGHT.runs[:6]) > 10


def test_an_mp4_says_its_colours_and_has_its_index_first(tmp_path):
    result = gdviz.run("bowl")
    gdviz.export(
        result,
        path := tmp_path / "a.mp4",
        "loss",
        size=(640, 480),
        duration=1,
        fps=2,
        text_scale=2.5,
        colours="#00c040",
    )
    data = path.read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")
    with av.open(path) as movie:
        codec = movie.streams.video[0].codec_context
        *_, last = movie.decode(video=0)
        assert (codec.colorspace, codec.color_primaries, codec.color_trc, codec.color_range) == (1, 1, 13, 1)
    # BT.709's luma of that green is 138 in the limited range, and BT.601's is 119.
    luma, green = last.to_ndarray()[:480], last.to_ndarray(format="rgb24").astype(int)
    assert np.median(luma[green[..., 1] - green[..., 0] > 165]) == pytest.approx(138, abs=4)
