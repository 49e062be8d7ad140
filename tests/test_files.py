import pytest
from hypothesis import given
from hypothesis import strategies as st

from gdviz.files import decode

MATHEMATICS = st.lists(st.sampled_from([*"θηβ₁²−×√←∇€äµ°\U0001d465中x =,\n()", "Fläche", "1.5"]), min_size=1).map(
    "".join
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@given(text=MATHEMATICS)
def test_mathematics_survives_any_unicode_encoding(encoding, text):
    assert decode(text.encode(encoding)) == text


def test_a_windows_file():
    assert decode("Fläche m²;Preis €\n1,5;2".encode("cp1252")) == "Fläche m²;Preis €\n1,5;2"
