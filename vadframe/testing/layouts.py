"""The checks of data set layouts."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from vadframe.errors import UserError
from vadframe.testing.subject import Subject


def recognition(subject: Subject) -> None:
    """It recognises its example, and not an empty folder."""
    layout = subject.entry.build(**subject.params)
    with _example(subject) as folder, TemporaryDirectory() as empty:
        if not layout.recognises(folder) or layout.recognises(Path(empty)):
            raise AssertionError("it must recognise its example, and not an empty folder")


def consistent_labels(subject: Subject) -> None:
    """Test clips have distinct names, and if there are labels, one for every frame."""
    with _example(subject) as folder:
        dataset = subject.entry.build(**subject.params).load(folder, None)
        clips = [clip for scene in dataset.scenes for clip in scene.test]
        counts = {clip.name: clip.count() for clip in clips}
    labelled = {name: len(truth.labels) for name, truth in dataset.truth.items()}
    if not clips or len(counts) != len(clips):
        raise AssertionError("there must be test clips, each with a name of its own")
    if labelled and labelled != counts:
        raise AssertionError(f"the clips have {counts} frames, but their labels {labelled}")


CHECKS = (recognition, consistent_labels)


@contextmanager
def _example(subject: Subject) -> Iterator[Path]:
    if subject.example is None:
        raise UserError("a layout is checked on a data set: pass `example`")
    if not callable(subject.example):
        yield Path(subject.example)
        return
    with TemporaryDirectory() as folder:
        subject.example(Path(folder))
        yield Path(folder)
