"""Brings the JSON of an older scene file up to date, so that it gives the paths that it always gave."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from gdviz.errors import InputError
from gdviz.formula.functions import SPELLINGS
from gdviz.formula.reading import read_formula
from gdviz.scene import respelling
from gdviz.scene.source import unwatched
from gdviz.scene.table_source import TableSource, read_model

Json = dict[str, Any]


def _from_version_1(scene: Json, folder: Path) -> Json:
    scene = _with_texts_respelled(scene, folder)
    # A file of one's own may leave out what was then the default.
    scene = {"tol": 1e-6} | scene
    return scene | _tolerance_from_version_1(scene)


def _tolerance_from_version_1(scene: Json) -> Json:
    """The number stays. Where it was gdviz's own choice, it will follow a changed problem."""
    match scene:
        case {"source": {"kind": "formula"}, "unchosen": [*names]} if "tol" in names:
            return {"unchosen": [name for name in names if name != "tol"]}
        case {"source": {"kind": "formula"}, "tol": 1e-6, "runs": [*runs]}:
            # A suggested tolerance does not stop a noisy run, and this one did.
            return {"tol_is_suggested": "noise" not in str(runs)}
        case {"source": {"kind": "table"}, "tol": float(tol)}:
            return {"tol_is_suggested": tol > 0 and scene.get("stop", "gradient") == "gradient"}
    return {}


def _with_texts_respelled(scene: Json, folder: Path) -> Json:
    """What has the wrong type is left as it is, to be reported with the rest of the file."""
    scene = dict(scene)
    match scene.get("source"):
        case {"kind": "formula", "text": str()}:
            scene["source"] = _formula_source(dict(scene["source"]))
        case {"kind": "table", "data": dict()}:
            scene["source"] = _table_source(dict(scene["source"]), folder)
        case {"kind": "graph"}:
            # A column of weights was not used.
            scene["source"] = scene["source"] | {"weighted": False, "lenient": True}
    if isinstance(rules := scene.get("rules"), dict):
        scene["rules"] = {
            name: respelling.rule(text) if isinstance(text, str) else text for name, text in rules.items()
        }
    if isinstance(runs := scene.get("runs"), list):
        scene["runs"] = [_run(run) for run in runs]
    return scene


def _run(run: Any) -> Any:
    match run:
        case {"rule": "bfgs"} if isinstance(settings := run.get("settings", {}), dict):
            # B began as the identity at any scale.
            run = run | {"settings": settings | {"scale": 1.0}}
    match run:
        case {"settings": {"schedule": str(text)}}:
            return run | {"settings": run["settings"] | {"schedule": respelling.schedule(text)}}
    return run


def _formula_source(source: Json) -> Json:
    text = respelling.formula(source["text"])
    if text != source["text"] and isinstance(sliders := source.get("sliders"), dict):
        # A word that can no longer be a name, such as inf, has been given the subscript 1.
        now = read_formula(text).sliders
        source["sliders"] = {
            f"{name}1" if name not in now and f"{name}1" in now else name: value for name, value in sliders.items()
        }
    return source | {"text": text}


def _table_source(source: Json, folder: Path) -> Json:
    data = source["data"]
    if data.get("kind") != "synthetic":
        source["data"] = data | {"lenient": True}
    elif source.get("model") is None:
        source["model"] = "linear"
    with suppress(InputError):
        if isinstance(spec := source.get("model"), str) and (text := read_model(spec).formula):
            # Which words are columns can change the reading, and only then is the table worth reading here.
            words = tuple(word for word in re.findall(r"[A-Za-z]\w*", text) if word.lower() not in SPELLINGS)
            if {respelling.curve(text, ()), respelling.curve(text, words)} != {text}:
                features = msgspec.convert(source, TableSource).restored(folder).dataset(unwatched).feature_names
                source["model"] = spec.replace(text, respelling.curve(text, features), 1)
    return source


_MIGRATIONS: dict[int, Callable[[Json, Path], Json]] = {1: _from_version_1}
"""Each turns a scene of its version into one of the next."""

VERSION = max(_MIGRATIONS) + 1


def migrated(scene: Json, version: int, folder: Path) -> Json:
    """`folder` is where the file is, for the tables that it links."""
    for each in range(version, VERSION):
        scene = _MIGRATIONS[each](scene, folder)
    return scene
