"""Each flow's mean end-point error, in pixels, on grey Middlebury pairs.

    python benchmarks/middlebury.py FOLDER

FOLDER has a subfolder for each pair, holding frame10.png, frame11.png and flow10.flo.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np

import vadframe

FLOWS = {
    "`robust`": {"use": "robust"},
    "`robust`, `variant: full`": {"use": "robust", "variant": "full"},
    "`black_anandan`": {"use": "black_anandan"},
    "`horn_schunck`": {"use": "horn_schunck"},
    "`dis`, `full_resolution: true`": {"use": "dis", "full_resolution": True},
    "`dis`": {"use": "dis"},
    "`farneback`": {"use": "farneback"},
}
UNKNOWN = 1e9


def end_point_error(pair: Path, flow: dict[str, object]) -> float:
    frames = [cv2.imread(pair / f"frame{n}.png", cv2.IMREAD_GRAYSCALE) for n in (10, 11)]
    truth = cv2.readOpticalFlow(str(pair / "flow10.flo"))
    errors = vadframe.optical_flow(np.stack(frames), flow)[0] - truth
    return float(np.linalg.norm(errors[(np.abs(truth) < UNKNOWN).all(axis=-1)], axis=-1).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    pairs = sorted(path.parent for path in parser.parse_args().folder.glob("*/flow10.flo"))
    if not pairs:
        parser.error("no subfolder holds a flow10.flo")
    print("| Flow |", " | ".join(pair.name for pair in pairs), "| mean |")
    print("|---" * (len(pairs) + 2) + "|")
    for name, flow in FLOWS.items():
        errors = [end_point_error(pair, flow) for pair in pairs]
        print(f"| {name} |", " | ".join(f"{e:.3f}" for e in (*errors, np.mean(errors))), "|")


if __name__ == "__main__":
    main()
