import numpy as np
import pytest
from evaluation.cases import dataset_of, figures_of, random_outcomes

from vadframe import PluginError, open_dataset, register, registry


@pytest.fixture(autouse=True)
def _own_registry(monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})


class Peak:
    def summarise(self, outcome):
        return outcome.scores.max()

    def combine(self, summaries):
        return {"peak": max(summaries), "lacking": None, "undefined": np.nan}


def test_a_metric_needs_only_its_two_steps():
    register(Peak)
    outcomes = random_outcomes(0)
    figures = figures_of(outcomes)
    assert figures["peak"] == max(o.scores.max() for o in outcomes)
    assert figures["lacking"] is figures["undefined"] is None
    assert "undefined" in figures["unavailable"]


def test_a_metric_cannot_replace_anothers_figure():
    register(type("Rival", (Peak,), {"combine": lambda self, summaries: {"frame_auc": 1.0}}))
    with pytest.raises(PluginError, match="'frame_auc', which is already in use"):
        figures_of(random_outcomes(0))


def test_a_failing_metric_is_named_with_the_clip():
    register(type("Faulty", (Peak,), {"summarise": lambda self, outcome: 1 / 0}))
    with pytest.raises(PluginError, match="'faulty' failed on clip '0': ZeroDivisionError"):
        figures_of(random_outcomes(0))


def test_an_outside_layout_goes_before_the_folder_and_a_broken_one_is_passed_over(tmp_path, caplog):
    dataset = dataset_of(random_outcomes(0))

    @register
    class Campus:
        def recognises(self, folder):
            return (folder / "test").is_dir()

        def load(self, folder, fps):
            return dataset

    @register
    class Broken(Campus):
        def __init__(self):
            raise RuntimeError("no licence")

    (tmp_path / "test").mkdir()
    assert open_dataset(tmp_path) is dataset
    assert "no licence" in caplog.text
