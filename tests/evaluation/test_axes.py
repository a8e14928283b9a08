import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldsift.evaluation.axes import Axis, Scale


def read(label):
    number = label.replace("−", "-").replace(",", "")
    return float(number.replace("k", "e3").replace("M", "e6").replace("G", "e9"))


@given(st.lists(st.floats(-1e15, 1e15), min_size=1, max_size=4), st.booleans())
def test_ticks_are_few_and_stand_at_the_value_that_they_name(values, log):
    values = np.abs(values).round() + 1 if log else np.array(values)
    scale = Scale.fitted(Axis("x", log=log), values, 0, 400)
    pixels, labels = zip(*scale.ticks(), strict=True)

    assert 2 <= len(set(labels)) == len(labels) <= 17
    assert scale.pixels(np.array([read(label) for label in labels])) == pytest.approx(pixels, abs=0.5)
    assert all(-0.01 <= pixel <= 400.01 for pixel in [*pixels, *scale.pixels(values)])


def test_the_ticks_of_an_axis_share_one_notation():
    scale = Scale.fitted(Axis("x", log=True), np.array([1, 20_000]), 0, 400)
    assert [label for _, label in scale.ticks()] == ["1", "10", "100", "1k", "10k"]
