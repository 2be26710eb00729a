"""The tables of docs/methods/ours.md: python benchmarks/ablations.py [realtime|accurate]

It needs $VADFRAME_DATA, as accuracy.py does. Only odd-numbered test clips are scored, so these
figures may guide a choice and leave the even-numbered clips unseen.
"""

import sys
from dataclasses import replace

from accuracy import FOLDERS, dataset, print_row

import vadframe

ABLATIONS = {
    "realtime": {
        "as shipped": [],
        "frames at their own size": ["input.width=null", "input.max_width=360"],
        "one frame's flow, no trajectory": ["features.back=0", "features.ahead=0"],
        "the median speed along the path": ["features.steady=0.5"],
        "no averaging of velocities with neighbours": ["features.radius=0"],
        "no averaging of surprises with neighbours": ["model.cells=1"],
        "one limit for all headings": ["model.of.heading=0"],
        "one limit for all places": ["model.of.reach=[1000, 1000]"],
        "no caution": ["model.of.caution=0"],
        "full caution": ["model.of.caution=1"],
        "no smoothing of scores": ["scorer.smooth=1"],
    },
    "accurate": {
        "as shipped": [],
        "motion alone": ["branches.appearance=null"],
        "appearance alone": ["branches.motion=null"],
    },
}


def odd_clips(whole: vadframe.Dataset) -> vadframe.Dataset:
    return replace(whole, scenes=[replace(scene, test=scene.test[::2]) for scene in whole.scenes])


def ablate(recipe: str) -> None:
    datasets = [odd_clips(dataset(name)) for name in FOLDERS]
    print_row(f"`{recipe}`", "`--set`", *FOLDERS)
    for change, settings in ABLATIONS[recipe].items():
        runs = (vadframe.run(recipe, data, set=settings, pixel_metrics=False) for data in datasets)
        written = " ".join(f"`{setting}`" for setting in settings)
        print_row(change, written, *(run.metrics["frame_auc"] for run in runs))


if __name__ == "__main__":
    for name in sys.argv[1:] or ABLATIONS:
        ablate(name)
