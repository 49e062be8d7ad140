"""A torch training loop, recorded. Only `recorder.py` may be imported before torch is."""
