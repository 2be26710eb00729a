"""How the memory of `vadframe watch` grows over 100,000 frames, on Linux.

Usage: python benchmarks/watch_memory.py [RECIPE]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import vadframe
from vadframe.street import Street
from vadframe.video.writing import write_video

EARLY, LATE = 10_000, 100_000
WIDTH, SECONDS = 72, 20


def resident_megabytes(pid: int) -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("VmRSS")) / 1024


def main(recipe: str = "aad-motion") -> None:
    with tempfile.TemporaryDirectory() as scratch:
        model, short, long = (Path(scratch, name) for name in ("m.vad", "short.mp4", "long.mp4"))
        normal = [Street(seed=seed, seconds=SECONDS, width=WIDTH).frames for seed in range(2)]
        vadframe.fit(recipe, normal, fps=10, cache=False).save(model)
        with write_video(short, 10) as add:
            for frame in Street(seed=9, seconds=SECONDS, width=WIDTH, events={"vehicle": 5}):
                add(frame)
        loops = str(LATE // (10 * SECONDS) + 10)
        repeat = ["ffmpeg", "-v", "error", "-stream_loop", loops, "-i", short, "-c", "copy", long]
        subprocess.run(repeat, check=True)

        command = [Path(sys.executable).with_name("vadframe"), "watch", model, long, "--frames"]
        used, events = {}, 0
        with subprocess.Popen(command, stdout=subprocess.PIPE) as watching:
            for line in map(json.loads, watching.stdout):
                events += line.get("event") == "end"
                if line.get("frame") in (EARLY, LATE):
                    used[line["frame"]] = resident_megabytes(watching.pid)
    print(
        f"{recipe}: {used[EARLY]:.1f} MB at frame {EARLY:,} and {used[LATE]:.1f} MB at {LATE:,} "
        f"({used[LATE] / used[EARLY] - 1:+.2%}), with {events} events"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
