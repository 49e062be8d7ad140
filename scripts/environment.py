"""Makes .venv and installs what is missing, on any system. Python 3.6 can run this, and looks for a newer one."""

import os
import platform
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if sys.platform == "win32" else "bin")

_XCB = "cursor0 glx0 icccm4 image0 keysyms1 randr0 render0 render-util0 shape0 shm0 sync1 util1 xfixes0 xkb1"
DEBIAN_APP = (
    "libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 libxkbcommon0 libxkbcommon-x11-0 libx11-xcb1 "
    "fonts-dejavu-core " + " ".join("libxcb-" + name for name in _XCB.split())
)
DEBIAN_DEV = (
    "xvfb xauth libgl1-mesa-dri texlive-latex-base poppler-utils chromium chromium-driver "
    "libglib2.0-bin shared-mime-info"
)


def python_versions(system, machine):
    """Those for which every library has a wheel, oldest first. llvmlite has left Intel Macs."""
    return ["3.11", "3.12", "3.13"] + ([] if (system, machine) == ("darwin", "x86_64") else ["3.14", "3.15"])


def say(message):
    print(message, file=sys.stderr, flush=True)


def output_of(*command):
    """Empty if the command fails or is not there."""
    try:
        return subprocess.check_output(list(map(str, command)), stderr=subprocess.DEVNULL).decode("ascii", "replace")
    except (OSError, subprocess.CalledProcessError):
        return ""


def call(*command):
    # Standard output is kept for gdviz's own, which may be piped.
    if subprocess.call(list(map(str, command)), cwd=str(ROOT), stdout=sys.stderr):
        sys.exit("gdviz could not be set up, since this failed: " + " ".join(map(str, command)))


def version_of(*python):
    return output_of(*python, "-c", "import sys; print(*sys.version_info[:2], sep='.')").strip()


def find_python():
    """This one if it will do. A Mac's own python3 is 3.9, and a newer one stands beside it under a longer name."""
    versions = python_versions(sys.platform, platform.machine())
    others = [["py", "-" + each] if sys.platform == "win32" else ["python" + each] for each in reversed(versions)]
    for python in [[sys.executable], *others]:
        if version_of(*python) in versions:
            return python
    sys.exit(
        f"gdviz needs Python {versions[0]} to {versions[-1]}, and this is {platform.python_version()}. "
        "Install one from https://www.python.org/downloads/ and run this again."
    )


def install_debian(packages):
    # Newer releases provide some of these under another name, so provided names count as installed.
    listing = output_of("dpkg-query", "-W", "-f", "${db:Status-Abbrev} ${Package} ${Provides}\n")
    present = {word for line in listing.splitlines() if line[1:2] == "i" for word in re.split("[ ,]", line)}
    missing = [name for name in packages if name not in present]
    if missing:
        say("gdviz needs these Debian packages, and will now install them: " + " ".join(missing))
        as_root = ["sudo"] if os.geteuid() else []
        call(*as_root, "apt-get", "update", "-qq")
        call(*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "install", "-y", "-qq", *missing)


def set_up(extra=""):
    """The extra `dev` adds what the tests need."""
    python, is_debian = PROGRAMS / "python", sys.platform == "linux" and shutil.which("apt-get")
    # It may be half made, or its Python may have gone with an upgrade.
    base = None if version_of(python) and shutil.which("pip", path=str(PROGRAMS)) else find_python()
    if is_debian:
        packages = DEBIAN_APP.split() + (DEBIAN_DEV.split() if extra == "dev" else [])
        if base and not output_of(*base, "-c", "import ensurepip; print(1)"):
            packages.append(f"python{version_of(*base)}-venv")
        install_debian(packages)
    if base:
        call(*base, "-m", "venv", "--clear", VENV)
    # With the folder's name, since a clone that has moved must be installed again.
    stamp, wanted = VENV / f"installed-{extra or 'app'}", (ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)
    if not stamp.exists() or stamp.read_bytes() != wanted:
        say("Installing gdviz and its Python libraries into .venv")
        # An older system gets an older wheel, where pip would try to compile the newest release.
        call(python, "-m", "pip", "install", "--quiet", "--prefer-binary", "-e", f".[{extra}]" if extra else ".")
        stamp.write_bytes(wanted)
    # An editable install has no bytecode, and would compile gdviz at every start where Python may not write it.
    call(python, "-m", "compileall", "-q", "gdviz")


def become(program, *arguments):
    """Hands over to one of .venv's programs."""
    command = [str(PROGRAMS / program), *arguments]
    if sys.platform != "win32":
        os.execv(command[0], command)
    # Windows' exec would return to the prompt at once. Ctrl+C is the program's to answer.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call(command))
