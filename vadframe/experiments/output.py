"""An output folder that holds the earlier result until the new one is whole.

Work goes on in a hidden folder inside it. Each finished run is kept there under its key, which is
how a killed command resumes. The result is assembled there too, then moved out, record last.
"""

from __future__ import annotations

import logging
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp

from filelock import FileLock, Timeout

from vadframe.errors import PluginError, UserError
from vadframe.experiments import store
from vadframe.experiments.names import inside
from vadframe.experiments.results import Run
from vadframe.files import atomic_path

WORK = ".unfinished"
_REPORT, _FIGURES = "report.html", "figures"


class Output:
    """A locked output folder. `open_output` gives one."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.work = inside(folder, WORK)
        self.scratch = self.work / "scratch"
        """Emptied whenever a command starts or ends."""
        self._runs = self.work / "runs"
        self._journal = self.work / "files.json"
        """Every file that a move in progress may have left in the folder."""
        self._retried: dict[str, Run] = {}

    def finished(self, key: str) -> Run | None:
        """The run that an earlier attempt made from the same recipe, code, data and seed."""
        with suppress(UserError):
            return store.load_run(self._runs / key)
        return self._retried.get(key)

    def keep(self, key: str, run: Run) -> Run:
        """Store a finished run for a later attempt."""
        draft, place = Path(mkdtemp(dir=self.scratch)), self._runs / key
        store.save_run(run, draft)
        shutil.rmtree(place, ignore_errors=True)
        return store.load_run(draft.rename(place))

    def publish(self, draft: Path) -> None:
        """Move a whole result from the scratch folder into place."""
        record = store.record_path(draft)
        assert record is not None
        names = sorted(p.relative_to(draft).as_posix() for p in draft.rglob("*") if p.is_file())
        store.write_json(record, store.read_json(record) | {"files": names})
        earlier = self._own_files()
        self._refuse_strangers(names, earlier)
        stale = [self.folder / name for name in earlier - set(names)]
        with atomic_path(self._journal) as journal:
            store.write_json(journal, sorted({*earlier, *names}))

        # Without a record, nothing takes the files in between for a result.
        if (old_record := store.record_path(self.folder)) is not None:
            old_record.unlink()
        for path in stale:
            path.unlink(missing_ok=True)
            _remove_empty(takewhile(lambda parent: parent != self.folder, path.parents))
        for name in sorted(names, key=lambda name: name == record.name):
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).replace(self.folder / name)

    def _begin(self, names: Iterable[str], force: bool) -> None:
        self._refuse_strangers(names, self._own_files())
        if store.record_path(self.folder) and not force:
            raise UserError(
                f"{self.folder} already holds a finished result. "
                "Choose another --out, or replace it with --force."
            )
        self._retried = _survivors(self.folder)
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir(parents=True)
        self._runs.mkdir(exist_ok=True)

    def _resumable(self) -> bool:
        return self._journal.exists() or any(self._runs.glob("*"))

    def _own_files(self) -> set[str]:
        """What vadframe wrote here, as far as its records say."""
        names: set[str] = set()
        with suppress(OSError, ValueError, TypeError):
            names.update(store.read_json(self._journal))
        if (record := store.record_path(self.folder)) is not None:
            with suppress(OSError, ValueError, TypeError, KeyError):
                names.update(store.read_json(record)["files"])
        paths = [PurePosixPath(str(name)) for name in names]
        for path in paths:
            inside(self.folder, str(path))
        # `vadframe report` may have drawn one beside any record since.
        reports = [path.with_name(_REPORT) for path in paths if path.name in store.RECORDS]
        return set(map(str, [*paths, *reports]))

    def _refuse_strangers(self, names: Iterable[str], own: set[str]) -> None:
        for name in names:
            path = inside(self.folder, name)
            redrawn = bool(own) and PurePosixPath(name).parts[0] == _FIGURES
            obstacles = [parent for parent in path.parents if parent.is_file()]
            if path.is_dir() or (path.exists() and name not in own and not redrawn):
                obstacles.append(path)
            if obstacles:
                raise UserError(
                    f"{obstacles[0]} is in the way, and is no part of an earlier result in "
                    f"{self.folder}. Move it, or choose another --out."
                )


@contextmanager
def open_output(folder: Path, names: Iterable[str], force: bool) -> Iterator[Output]:
    """Claim a folder for a result that will have files of these names.

    After a user's mistake, the folder is as it was. After any other failure, finished runs stay.
    """
    output = Output(folder)
    with _locked(folder):
        resumed, keep = output._resumable(), False
        try:
            output._begin(names, force)
            yield output
        except BaseException as error:
            mistake = isinstance(error, UserError) and not isinstance(error, PluginError)
            keep = output._resumable() and (resumed or not mistake)
            if keep:
                logging.getLogger("vadframe").info(
                    "Finished runs are kept. Repeat the command to resume."
                )
            raise
        finally:
            shutil.rmtree(output.scratch if keep else output.work, ignore_errors=True)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The folder, made if need be, and removed again if nothing is left in it."""
    created = list(takewhile(lambda path: not path.exists(), [folder, *folder.parents]))
    path = inside(folder, f"{WORK}.lock")
    lock = FileLock(path, blocking=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise UserError(f"Another command is writing to {folder}.") from None
    except OSError as error:
        _remove_empty(created)
        raise UserError(f"Cannot write to {folder}: {error.strerror}.") from error
    try:
        yield
    finally:
        with suppress(OSError):
            path.unlink()
        lock.release()
        _remove_empty(created)


def _survivors(folder: Path) -> dict[str, Run]:
    """By key, the finished runs of a sweep in which other settings failed."""
    with suppress(UserError):
        rows = store.load_result(folder).as_comparison().rows
        if any(row.error for row in rows):
            return {run.record["key"]: run for row in rows for run in row.runs}
    return {}


def _remove_empty(folders: Iterable[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
