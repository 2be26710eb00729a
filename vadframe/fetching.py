"""Download public data sets from their authors' sites."""

from __future__ import annotations

import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pooch
from filelock import FileLock
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TimeRemainingColumn

from vadframe.errors import UserError

MAX_UNPACKED_BYTES = 20 * 2**30


@dataclass(frozen=True)
class Download:
    url: str
    sha256: str | None
    into: str = ""
    """Where its content goes in the data set's folder. An archive loses its one top folder."""

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]


_AVENUE = "http://www.cse.cuhk.edu.hk/leojia/projects/detectabnormal"
SOURCES: dict[str, Sequence[Download]] = {
    "ucsd": [
        Download(
            "http://www.svcl.ucsd.edu/projects/anomaly/UCSD_Anomaly_Dataset.tar.gz",
            "2329af326951f5097fdd114c50e853957d3e569493a49d22fc082a9fd791915b",
        )
    ],
    "umn": [Download("http://mha.cs.umn.edu/Movies/Crowd-Activity-All.avi", None)],
    "avenue": [
        Download(
            f"{_AVENUE}/Avenue_Dataset.zip",
            "fc9cb8432a11ca79c18aa180c72524011411b69d3b0ff27c8816e41c0de61531",
        ),
        Download(
            f"{_AVENUE}/ground_truth_demo.zip",
            "60fec1728ec8f73a58aad3aeb5729d70a805a47e0b8eb4bf91ab67ef06386d77",
            into="ground_truth_demo",
        ),
    ],
}


def fetch(
    downloads: Sequence[Download],
    folder: Path,
    check: Callable[[Path], object] = bool,
    progress: bool = False,
) -> None:
    """Make `folder`, which appears only when it is whole and `check` has not raised.

    A folder that has content is left as it is. Finished downloads are kept until then, so that a
    second try does not repeat them.
    """
    work = folder.with_name(f".{folder.name}.download")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f".{folder.name}.lock")):
            if folder.exists() and any(folder.iterdir()):
                return
            files = [_download(download, work, progress) for download in downloads]
            for leftover in ("unpacked", "whole"):
                shutil.rmtree(work / leftover, ignore_errors=True)
            for download, file in zip(downloads, files, strict=True):
                _unpack(file, work / "unpacked", work / "whole" / download.into)
            try:
                check(work / "whole")
            except UserError as error:
                shutil.rmtree(work)
                raise UserError(f"What was downloaded is not the data set: {error}") from error
            (work / "whole").replace(folder)
            shutil.rmtree(work)
    except OSError as error:
        raise UserError(f"{error.filename or folder}: {error.strerror}.") from error


def _download(download: Download, work: Path, progress: bool) -> Path:
    pooch.get_logger().setLevel("WARNING")
    columns = TextColumn(download.name), BarColumn(), DownloadColumn(), TimeRemainingColumn()
    with Progress(*columns, console=Console(stderr=True), disable=not progress) as bars:
        downloader = pooch.HTTPDownloader(progressbar=_Bar(bars), chunk_size=2**18)
        try:
            return Path(
                pooch.retrieve(
                    download.url, download.sha256, download.name, work, downloader=downloader
                )
            )
        except ValueError as error:
            raise UserError(
                f"{download.url} does not have the expected checksum, so it was discarded. "
                "It was damaged on the way, or has changed: try again."
            ) from error
        except OSError as error:
            raise UserError(
                f"{download.url} could not be downloaded ({error}). If you can get it another "
                f"way, put it in {work} and run the command again."
            ) from error


class _Bar:
    """A rich bar with the part of tqdm's interface that pooch calls."""

    def __init__(self, bars: Progress) -> None:
        self._bars, self._task = bars, bars.add_task("", total=None)
        self.total = 0

    def update(self, count: int) -> None:
        self._bars.update(self._task, advance=count, total=self.total or None)

    def reset(self) -> None:
        self._bars.reset(self._task)

    def close(self) -> None:
        self._bars.refresh()


def _unpack(file: Path, scratch: Path, target: Path) -> None:
    scratch.mkdir()
    try:
        if file.suffix == ".zip":
            with zipfile.ZipFile(file) as zipped:
                _check_members(file, [(m.filename, m.file_size) for m in zipped.infolist()])
                zipped.extractall(scratch)
        elif file.name.endswith(".tar.gz"):
            with tarfile.open(file) as tar:
                _check_members(file, [(member.name, member.size) for member in tar])
                tar.extractall(scratch, filter="data")
        else:
            shutil.copyfile(file, scratch / file.name)
    except (zipfile.BadZipFile, tarfile.TarError, EOFError, zlib.error) as error:
        raise UserError(f"{file} cannot be unpacked: {error}") from error
    top = list(scratch.glob("[!._]*"))
    (top[0] if len(top) == 1 and top[0].is_dir() else scratch).replace(target)
    shutil.rmtree(scratch, ignore_errors=True)


def _check_members(file: Path, members: Sequence[tuple[str, int]]) -> None:
    if sum(size for _, size in members) > MAX_UNPACKED_BYTES:
        raise UserError(f"{file} unpacks to more than the limit of 20 GiB.")
    for name, _ in members:
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise UserError(f"{file} cannot be unpacked: '{name}' lies outside its folder.")
