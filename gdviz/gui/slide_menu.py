"""The Slides menu: the list of slides, and what the one in view shows to an audience."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace
from PySide6.QtWidgets import QMenu

from gdviz.figures.views import find_view, panes_of, staged_parts
from gdviz.gui.document import Document
from gdviz.gui.menu_items import add_check, filled_on_opening
from gdviz.gui.menus import Menus
from gdviz.notation import symbol
from gdviz.scene.deck import unwritten
from gdviz.scene.scene import PARTS
from gdviz.scene.sliders import chosen_names, offered_sliders


def fill_slides(menu: QMenu, menus: Menus, document: Document, insert_file: Callable[[], object]) -> None:
    add, rearrange = partial(menus.add, menu), document.rearrange
    adding = [
        add("&New slide", lambda: rearrange(lambda deck: deck.inserted(unwritten(deck.scene))), "Ctrl+M"),
        add("D&uplicate the slide", lambda: rearrange(lambda deck: deck.inserted(deck.scene)), "Ctrl+D"),
        add("&Insert a scene or table…", insert_file),
    ]
    arranging = [
        add("&Delete the slide", lambda: rearrange(lambda deck: deck.removed())),
        add("Move the slide up", lambda: rearrange(lambda deck: deck.moved(deck.index - 1)), "Ctrl+Shift+Up"),
        add("Move the slide down", lambda: rearrange(lambda deck: deck.moved(deck.index + 1)), "Ctrl+Shift+Down"),
    ]
    menu.addSeparator()
    turning = [
        add("Ne&xt slide", lambda: document.go_to(document.index + 1), "Ctrl+PgDown"),
        add("Pre&vious slide", lambda: document.go_to(document.index - 1), "Ctrl+PgUp"),
    ]
    menu.addSeparator()
    for title, fill in (("&Plots to present", _parts), ("&Sliders to present", _sliders), ("&Clicks", _pauses)):
        menu.addMenu(filled_on_opening(menu, partial(fill, document))).setText(title)

    def refresh() -> None:
        has_several, is_editing = len(document.deck.slides) > 1, not document.is_trying
        for actions, is_on in ((adding, is_editing), (arranging, is_editing and has_several), (turning, has_several)):
            for action in actions:
                action.setEnabled(is_on)

    document.changed.connect(refresh)
    refresh()


def _choose(document: Document, **changes: object) -> None:
    document.edit(replace(document.scene, **changes))


def _parts(document: Document, menu: QMenu) -> None:
    if result := document.result:
        titles = [name and find_view(name, result.problem).title for name in panes_of(result)]
        now = staged_parts(result)
        for part, title in zip(PARTS, [*titles, "The open tab"], strict=True):
            if title:
                parts = tuple(each for each in PARTS if (each in now) != (each == part))
                add_check(menu, title, part in now, partial(_choose, document, parts=parts)).setEnabled(bool(parts))


def _sliders(document: Document, menu: QMenu) -> None:
    if result := document.result:
        now = chosen_names(result)
        for name, setting in {each.setting.name: each.setting for each in offered_sliders(result)}.items():
            names = tuple(each for each in now if each != name) if name in now else (*now, name)
            title = f"{symbol(name)}  ({name})" if symbol(name) != name else name
            add_check(menu, title, name in now, partial(_choose, document, sliders=names)).setToolTip(setting.about)
    if menu.isEmpty():
        menu.addAction("This slide has no sliders").setEnabled(False)


def _pauses(document: Document, menu: QMenu) -> None:
    now, step = document.scene.pauses, document.playhead.step
    add_check(menu, "Chosen for you, up to the playhead", not now, partial(_choose, document, pauses=()))
    menu.addSeparator()
    for each in sorted({*now, 0, step}):
        pauses = tuple(sorted({*now} ^ {each}))
        add_check(menu, f"Stop at step {each:,}", each in now, partial(_choose, document, pauses=pauses))
