"""Ways in which data sets lie on disk."""

from collections.abc import Iterator

from vadframe import Component, hookimpl

_LAYOUTS = {
    "folder": ("Folder", "Your own footage: train/, test/ and labels.csv."),
    "ucsd": ("Ucsd", "UCSDped1 or UCSDped2, as in the official archive."),
    "umn": ("Umn", "UMN's Crowd-Activity-All.avi, as three scenes."),
    "extracted": ("Extracted", "training/frames and testing/frames, with .mat or .npy labels."),
    "avenue": ("Avenue", "CUHK Avenue's videos and ground_truth_demo."),
    "shanghaitech": ("ShanghaiTech", "ShanghaiTech Campus, a model a camera."),
    "street_scene": ("StreetScene", "MERL's Street Scene, with its tracks."),
}


@hookimpl
def vadframe_dataset() -> Iterator[Component]:
    for name, (target, summary) in _LAYOUTS.items():
        yield Component(name, f"{__name__}.{name}:{target}", summary=summary)
