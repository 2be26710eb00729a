from types import SimpleNamespace

import numpy as np

from vadframe.experiments.results import ScoredClip
from vadframe.reporting.moments import notable
from vadframe.reporting.study import Entry, Study

LABELS = np.isin(np.arange(200), [*range(20, 40), *range(100, 120)])
IGNORED = np.arange(200) >= 190


def chosen(threshold=1.0, **methods):
    entries = []
    for name, changes in methods.items():
        scores = np.where(LABELS, 2.0, 0.1)
        for frames, score in changes:
            scores[frames] = score
        clip = ScoredClip(
            "a", "s", scores, scores, threshold=threshold, labels=LABELS, ignored=IGNORED
        )
        entries.append(
            Entry(SimpleNamespace(method=name, runs=[SimpleNamespace(clips=[clip])]), "")
        )
    groups = notable(Study("data", [], entries))
    return {group.key: [(m.frame, m.remark) for m in group.moments] for group in groups}


def test_a_faultless_method_has_only_top_events():
    assert chosen(x=[(110, 9), (25, 5)]) == {
        "top-events": [(110, "Flagged by x"), (25, "Flagged by x")],
        "misses": [],
        "false-alarms": [],
    }


def test_the_worst_miss_is_the_weakest_event_at_a_central_frame():
    faults = [(30, 0.2), (slice(100, 118), 0.8), (100, 0), (108, 0.5)]
    assert chosen(x=faults)["misses"] == [
        (108, "Missed by x, which flagged 2 of the event's 20 frames"),
        (30, "Missed by x, which flagged 19 of the event's 20 frames"),
    ]


def test_false_alarms_take_methods_in_turn_and_skip_margins_and_ignored_frames():
    x = [(60, 5), (63, 4), (150, 7), (170, 3), (45, 50), (195, 50)]
    y = [(80, 1.5), (152, 1.2)]
    assert chosen(x=x, y=y)["false-alarms"] == [
        (150, "False alarm by x"),
        (80, "False alarm by y"),
        (60, "False alarm by x"),
        (170, "False alarm by x"),
    ]


def test_scores_without_a_threshold_raise_no_alarm():
    groups = chosen(threshold=None, x=[(70, 3)])
    assert groups["false-alarms"][0] == (70, "Scored high by x")
