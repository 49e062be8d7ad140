"""Each system's launcher, judged by that system's own tools where they are here. The user's own is never touched."""

import json
import plistlib
import shutil
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest
from PIL import Image

import gdviz
from gdviz.desktop import macos, window_command

FOLDERS = ["plain", "José Müller 数学", 'it\'s $HOME `a` "b" \\ 100%f']
RECORDER = "import json, os, sys; json.dump(sys.argv[2:], open(sys.argv[1] + '~', 'w')); os.rename(sys.argv[1] + '~', sys.argv[1])"  # noqa: E501

on_linux = pytest.mark.skipif(
    sys.platform != "linux" or not (shutil.which("gio") and shutil.which("update-mime-database")),
    reason="needs gio and shared-mime-info",
)
on_windows = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")


@pytest.fixture
def home(tmp_path, monkeypatch):
    (home := tmp_path / "Zoë Å").mkdir()
    for name, place in {"HOME": "", "USERPROFILE": "", "XDG_DATA_HOME": "data", "XDG_CONFIG_HOME": "config"}.items():
        monkeypatch.setenv(name, str(home / place))
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", "disabled:")
    return home


@pytest.fixture
def scene(tmp_path):
    gdviz.save(gdviz.run("x^2", steps=1), path := tmp_path / "η & 数学 lecture.gdviz")
    return path


def recorder(folder):
    """A command, kept in `folder`, that writes its further arguments to a file; and that file."""
    folder.mkdir()
    (script := folder / "record.py").write_text(RECORDER)
    if sys.platform == "win32":
        python = sys.executable
    else:
        (python := folder / "python").symlink_to(sys.executable)
    return [str(python), str(script), str(folder / "heard")], folder / "heard"


def heard(path):
    deadline = time.monotonic() + 60
    while not path.exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    return json.loads(path.read_text())


def gio(*arguments):
    return subprocess.check_output(["gio", *arguments], text=True)


def assert_is_the_icon(path, sides):
    with Image.open(path) as image:
        assert {size[0] for size in image.info["sizes"]} >= sides
        pixels = image.convert("RGBA")
    # The dot of icon.svg, and a clear corner.
    assert pixels.getpixel((pixels.width * 40 // 64, pixels.height * 39 // 64)) == (0xD5, 0x5E, 0x00, 0xFF)
    assert pixels.getpixel((0, 0))[3] == 0


@on_linux
@pytest.mark.parametrize("folder", FOLDERS)
def test_linux_opens_a_scene_with_the_command(home, scene, tmp_path, folder):
    from gdviz.desktop import linux

    command, record = recorder(tmp_path / folder)
    linux.add(command)
    gio("open", scene)
    assert heard(record) == [str(scene)]


@on_linux
def test_linux_is_left_as_it_was_found(home, scene, cli):
    def kind():
        return gio("info", "-a", "standard::content-type", scene).split()[-1]

    (choices := home / "config" / "mimeapps.list").parent.mkdir()
    mine = "# Mine\n[Added Associations]\na/b=c.desktop;\n\n[Default Applications]\ntext/plain=é.desktop\n"
    choices.write_text(mine, encoding="utf-8")
    before = kind()
    assert [cli("launcher", "add")[0] for _ in range(2)] == [0, 0]
    assert (kind(), choices.read_text(encoding="utf-8").count("gdviz.desktop")) == ("application/x-gdviz", 1)
    assert "gdviz.desktop" in gio("mime", "application/x-gdviz").splitlines()[0]
    assert (home / "data/icons/hicolor/scalable/apps/gdviz.svg").read_text().startswith("<svg")
    assert [cli("launcher", "remove")[0] for _ in range(2)] == [0, 0]
    assert (kind(), choices.read_text(encoding="utf-8"), list(home.rglob("*gdviz*"))) == (before, mine, [])


@on_linux
def test_a_folder_that_cannot_be_made_gets_one_line(home, cli):
    (home / "data").write_text("a file")
    status, _, errors = cli("launcher", "add")
    assert (status, "Cannot write" in errors, errors.count("\n")) == (2, True, 1)


def test_the_mac_bundle_declares_scenes_and_goes_again(home):
    bundle = macos.add(window_command())
    assert bundle == macos.add(window_command()) == home / "Applications" / "gdviz.app"
    info = plistlib.loads((bundle / "Contents" / "Info.plist").read_bytes())
    (document,), (declared,) = info["CFBundleDocumentTypes"], info["UTExportedTypeDeclarations"]
    assert document["LSItemContentTypes"] == [declared["UTTypeIdentifier"]]
    assert declared["UTTypeTagSpecification"]["public.filename-extension"] == ["gdviz"]
    assert (bundle / "Contents" / "MacOS" / info["CFBundleExecutable"]).is_file()
    assert_is_the_icon(bundle / "Contents" / "Resources" / info["CFBundleIconFile"], {128, 256, 512})
    macos.remove()
    macos.remove()
    assert list(bundle.parent.iterdir()) == []


@pytest.mark.skipif(sys.platform == "win32", reason="needs sh")
@pytest.mark.parametrize("folder", FOLDERS)
def test_the_mac_bundle_runs_the_command(home, tmp_path, folder):
    command, record = recorder(tmp_path / folder)
    subprocess.run([macos.add([*command, "a b"]) / "Contents" / "MacOS" / "gdviz", "-psn_0_1"], check=True)
    macos.remove()
    assert heard(record) == ["a b"]


def test_another_makers_bundle_stays(home):
    (theirs := home / "Applications" / "gdviz.app" / "Contents" / "Info.plist").parent.mkdir(parents=True)
    theirs.write_text("theirs")
    for change in (macos.remove, lambda: macos.add(["python"])):
        with pytest.raises(gdviz.InputError, match="not made by gdviz"):
            change()
    assert theirs.read_text() == "theirs"


@on_windows
def test_windows_opens_the_shortcut_and_a_scene_with_the_command(home, scene, tmp_path, monkeypatch):
    import os
    import winreg

    from gdviz.desktop import windows

    suffix = f".test{uuid.uuid4().hex[:8]}"
    monkeypatch.setattr(windows, "SUFFIX", suffix)
    monkeypatch.setattr(windows, "_SCENE_TYPE", f"gdviz{suffix}")
    monkeypatch.setattr(windows, "folder", lambda _: home)
    command, record = recorder(tmp_path / FOLDERS[1])
    try:
        os.startfile(windows.add([*command, "a b"]))
        assert heard(record) == ["a b"]
        record.unlink()
        # As Explorer does it. Wine's own shell looks only in the machine's part of the registry.
        kind = winreg.QueryValue(winreg.HKEY_CURRENT_USER, rf"Software\Classes\{suffix}")
        line = winreg.QueryValue(winreg.HKEY_CURRENT_USER, rf"Software\Classes\{kind}\shell\open\command")
        subprocess.run(line.replace("%1", str(scene)), check=True)
        assert heard(record) == ["a b", str(scene)]
        assert_is_the_icon(home / "gdviz" / "gdviz.ico", {16, 32, 48, 256})
    finally:
        windows.remove()
    windows.remove()
    assert [each for each in home.rglob("*") if each.is_file()] == []
    for key in (suffix, f"gdviz{suffix}"):
        with pytest.raises(FileNotFoundError):
            winreg.OpenKey(winreg.HKEY_CURRENT_USER, rf"Software\Classes\{key}")


@on_windows
def test_windows_starts_it_without_a_console():
    assert Path(window_command()[0]).name == "pythonw.exe"
