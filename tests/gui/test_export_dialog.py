from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QColorDialog

from gdviz.options import FigureOptions
from gdviz.scene import storage
from tests.support import count_colour, rgb


def opened(app):
    return app.press(Qt.Key.Key_E, Qt.KeyboardModifier.ControlModifier).window.export_dialog


def written(app, dialog, path):
    dialog.export_to(path)
    app.qtbot.waitUntil(lambda: not dialog.is_busy, timeout=60_000)
    return path


def test_a_figure_set_up_in_the_dialog_is_saved_with_the_scene(launch, cli, tmp_path, monkeypatch):
    app = launch("bowl")
    figure = (dialog := opened(app)).figure
    app.choose(figure.views[1], "loss")
    app.choose(dialog.combos["size"], "page")
    QTest.keyClicks(figure.fields["font_size"], "8")
    QTest.keyClicks(figure.fields["dpi"], "100")
    dialog.tabs.setCurrentIndex(1)
    app.choose(dialog.combos["panel"], "1")
    QTest.keyClicks(figure.fields["xlim"], "0:20")
    QTest.keyClicks(figure.fields["ylabel"], r"$f-f^\star$")
    app.choose(dialog.combos["legend"], "bottom")
    monkeypatch.setattr(QColorDialog, "getColor", lambda *_: QColor("#7700ff"))
    app.click(figure.swatches[0])
    assert app.document.scene.display.figure == FigureOptions(
        "landscape,loss", "page", 8, 100, ylabel=("", r"$f-f^\star$"), xlim=("", "0:20"), legend="bottom"
    )
    pixels = rgb(written(app, dialog, tmp_path / "dialog.png"))
    assert (pixels.shape[1], dialog.measures.text()[:3]) == (700, "7 ×")
    assert min(count_colour(each, "#7700ff", 40) for each in (pixels, rgb(dialog.preview))) > 20
    storage.save(app.document.snapshot(), tmp_path / "a.gdviz")
    assert cli("export", tmp_path / "a.gdviz", "-o", tmp_path / "command.png")[0] == 0
    assert abs(pixels - rgb(tmp_path / "command.png")).mean() < 0.01
    app.choose(figure.views[1], "")
    assert app.document.scene.display.figure.xlim == ()


def test_a_bad_size_is_named_and_changes_nothing(launch):
    dialog = opened(app := launch("bowl"))
    QTest.keyClicks(dialog.figure.fields["size"], "big\r")
    assert "3.3x2.4in" in dialog.fault.text()
    assert not app.document.is_modified


def test_an_animation_takes_its_range(launch, tmp_path):
    dialog = opened(app := launch("bowl"))
    app.choose(dialog.combos["format"], ".gif")
    for name, text in {"from_step": "5", "step": "5", "duration": "1", "fps": "3"}.items():
        dialog.form.rows[name].field.selectAll()
        QTest.keyClicks(dialog.form.rows[name].field, text)
    with Image.open(written(app, dialog, tmp_path / "a.gif")) as film:
        first = film.convert("RGB").tobytes()
        film.seek(2)
        assert (film.n_frames, film.size, film.convert("RGB").tobytes() == first) == (3, (960, 720), True)


def test_a_format_of_numbers_has_no_picture_and_no_settings(launch):
    dialog = opened(app := launch("bowl"))
    app.choose(dialog.combos["format"], ".csv")
    assert (dialog.tabs.isVisible(), dialog.preview.pixmap().isNull()) == (False, True)
    app.choose(dialog.combos["format"], ".svg")
    app.qtbot.waitUntil(lambda: dialog.tabs.isVisible() and not dialog.preview.pixmap().isNull())
