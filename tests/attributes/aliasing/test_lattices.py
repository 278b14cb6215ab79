from hypothesis import strategies as st

from attributor.attributes.aliasing import targets
from attributor.attributes.aliasing.bytesets import Bytes, ByteSets
from attributor.attributes.aliasing.offsets import Span, offsets
from attributor.testing import check_lattice

PLACES = st.sampled_from([-8, 0, 4, 8, 12, 16, 24, 40])
STRIDES = st.sampled_from([0, 0, 8, 12, 16])


def test_sets_of_targets_form_a_lattice(monkeypatch):
    monkeypatch.setattr(targets, "MAX_OBJECTS", 2)
    where = st.builds(offsets, st.lists(PLACES, min_size=1, max_size=5), STRIDES)
    sets = st.dictionaries(st.sampled_from("abc"), where, max_size=2)
    check_lattice(targets.TARGETS, sets | st.just(targets.MERGED))


def test_sets_of_bytes_form_a_lattice():
    spans = st.builds(Span, PLACES, STRIDES, st.sampled_from([1, 4, 8]))
    check_lattice(ByteSets(), st.builds(Bytes.of, st.lists(spans, max_size=3)))
