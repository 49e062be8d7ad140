"""Qt-free builders that turn results and a playhead into marks."""
