"""Evaluation metrics."""

from collections.abc import Iterator

from vadframe import Component, hookimpl

_METRICS = {
    "frame": ("frames:Frame", "AUC, EER and AP over all test frames joined."),
    "macro": ("frames:Macro", "The mean AUC of the clips that have both classes."),
    "pixel": ("pixels:Pixel", "AUC and EER under UCSD's 40% rule. Needs masks."),
    "regions": ("regions:Regions", "RBDC and TBDC. Needs masks or tracks."),
    "events": ("events:Events", "Events found, false alarms and delay at the model's threshold."),
    "rescaled": ("frames:Rescaled", "AUC after rescaling each clip, only to compare with papers."),
}


@hookimpl
def vadframe_metric() -> Iterator[Component]:
    for name, (target, summary) in _METRICS.items():
        yield Component(name, f"{__name__}.{target}", summary=summary)
