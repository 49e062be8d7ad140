"""What tells whether the open slides hold work that could be lost."""

from dataclasses import dataclass, field

from gdviz.gui.history import History
from gdviz.scene.deck import Deck, substance
from gdviz.scene.scene import Scene


@dataclass
class Ledger:
    saved: Deck | None
    history: History = field(default_factory=History)
    examples: list[Deck] = field(default_factory=list)
    """Lessons and examples as they came, which are nobody's work."""
    kept: Deck | None = None
    """While things are only being tried: the slides that count."""
    trials: History = field(default_factory=History)

    def is_modified(self, deck: Deck) -> bool:
        return self.saved is None or deck.substance != self.saved.substance

    def is_example(self, deck: Deck) -> bool:
        return any(len(each.slides) == len(deck.slides) and each.substance == deck.substance for each in self.examples)

    def fill_in(self, scene: Scene, filled: Scene) -> None:
        """A slide's open choices are made when it is first shown, and that must not look like an edit."""
        if (wanted := substance(scene)) == substance(filled):
            return
        if not any(wanted in each.substance for each in (self.saved, self.kept, *self.examples) if each):
            return
        self.saved, self.kept = (each and each.filled_in(scene, filled) for each in (self.saved, self.kept))
        for decks in (self.examples, self.history.done, self.history.undone, self.trials.done, self.trials.undone):
            decks[:] = [each.filled_in(scene, filled) for each in decks]
