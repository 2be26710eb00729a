"""Classes from a script, written as the manual describes them."""

import vadframe
from vadframe.registry import registered
from vadframe.testing import check_component


class Brightness:
    def describe(self, chunk, regions):
        return {"grey": regions.mean(chunk.frames)}


def test_a_class_without_a_constructor_has_its_params():
    class Scaled(Brightness):
        class Params(vadframe.Params):
            gain: float = 1.0

    with registered(Scaled, "scaled") as entry:
        assert entry.build(gain=3).params.gain == 3


def test_a_constructors_own_default_is_not_replaced_by_the_params():
    class Sharp(Brightness):
        def __init__(self, blur=False):
            self.blur = blur

    with registered(Sharp, "sharp") as entry:
        assert entry.build().blur is False


def test_conformance_does_not_warn_about_its_own_footage(caplog):
    check_component(Brightness)
    assert not caplog.records
