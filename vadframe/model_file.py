"""The `.vad` file: a zip of `model.json` and `arrays/N.npy`. Reading one runs no code."""

from __future__ import annotations

import io
import json
import zipfile
import zlib
from typing import IO, TYPE_CHECKING, Any

import numpy as np

import vadframe
from vadframe import registry, state
from vadframe.arrays import Array
from vadframe.engine.fusion import Calibration
from vadframe.engine.geometry import Geometry
from vadframe.engine.parts import resource_digests
from vadframe.engine.pipeline import Pipeline, build_parts
from vadframe.errors import UserError
from vadframe.recipe import load_recipe

if TYPE_CHECKING:
    from vadframe.method import Method

FORMAT = 1
MAX_UNPACKED_BYTES = 2 * 10**9
MAX_JSON_BYTES = 20 * 10**6

_BOUNDED = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
"""zipfile unpacks the other methods in full, whatever size their entries state."""
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError),
    *(LookupError, TypeError, ValueError, AttributeError, ArithmeticError),
)


def pack(method: Method) -> bytes:
    pipeline = method.pipeline
    arrays: list[Array] = []
    fitted = {
        "geometry": vars(pipeline.geometry),
        "calibration": vars(method.calibration),
        "normal_scores": method.normal_scores,
        "stages": {label: part.state() for label, part in pipeline.parts.items()},
    }
    description = {
        "format": FORMAT,
        "vadframe": vadframe.__version__,
        "name": method.recipe.name,
        "recipe": method.recipe.to_dict(),
        "seed": int(method.seed),
        "threshold": method.threshold,
        "notes": method.footage_notes,
        "components": method.provenance(),
        "fitted": state.split(fitted, arrays),
        "arrays": len(arrays),
    }
    members = {"model.json": json.dumps(description, indent=1).encode()}
    for nth, array in enumerate(arrays):
        np.save(member := io.BytesIO(), array, allow_pickle=False)
        members[f"arrays/{nth}.npy"] = member.getvalue()
    _check_size({name: len(data) for name, data in members.items()}, "the model")
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, data in members.items():
            # A ZipInfo has a fixed date, so that equal models are equal files.
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=1)
    return packed.getvalue()


def unpack(file: IO[bytes], name: str) -> dict[str, Any]:
    """The arguments of `Method`."""
    try:
        with zipfile.ZipFile(file) as archive:
            _check_size({info.filename: info.file_size for info in archive.infolist()}, name)
            if any(info.compress_type not in _BOUNDED for info in archive.infolist()):
                raise ValueError("it is compressed with something other than Deflate")
            with archive.open("model.json") as member:
                description = json.loads(member.read(MAX_JSON_BYTES))
            if description["format"] > FORMAT:
                raise UserError(
                    f"{name} has format {description['format']}, which is newer than the format "
                    f"{FORMAT} that this vadframe reads. Upgrade vadframe."
                )
            arrays = [
                np.lib.format.read_array(archive.open(f"arrays/{nth}.npy"), allow_pickle=False)
                for nth in range(description["arrays"])
            ]
        return _arguments(description, state.join(description["fitted"], arrays), name)
    except _DAMAGE as error:
        raise UserError(
            f"{name} is truncated, damaged or not a vadframe model "
            f"({type(error).__name__}: {error})"
        ) from error


def _arguments(description: dict[str, Any], fitted: dict[str, Any], name: str) -> dict[str, Any]:
    for records in description["components"].values():
        for record in records:
            _check_plugin(record, name)
    if "extends" in description["recipe"]:
        raise ValueError("its recipe is not whole")
    recipe = load_recipe(dict(description["recipe"]), name=str(description["name"]))
    for label, records in description["components"].items():
        chosen = [choice for choice in recipe.choices()[label].walk() if choice.entry]
        for choice, record in zip(chosen, records, strict=True):
            if record["files"] and resource_digests(choice) != record["files"]:
                files = ", ".join(getattr(choice.params, key) for key in record["files"])
                raise UserError(f"{name} was fitted with {files}, which is gone or has changed")
    parts = build_parts(recipe, fitted["stages"])
    if parts.keys() != fitted["stages"].keys():
        raise ValueError("it lacks the state of a stage")
    geometry, threshold = Geometry(**fitted["geometry"]), float(description["threshold"])
    calibration, normal = Calibration(**fitted["calibration"]), fitted["normal_scores"]
    branches = len(recipe.branches)
    sound = {
        "geometry": _is_sound(geometry),
        "calibration": all(_are_numbers(array, branches) for array in vars(calibration).values()),
        "threshold": np.isfinite(threshold) and _are_numbers(normal, max(len(normal), 1)),
    }
    for what, holds in sound.items():
        if not holds:
            raise ValueError(f"its {what} makes no sense")
    return {
        "pipeline": Pipeline(recipe, geometry, parts),
        "calibration": calibration,
        "normal_scores": normal,
        "seed": int(description["seed"]),
        "footage_notes": [str(note) for note in description["notes"]],
        "threshold": threshold,
    }


def _is_sound(geometry: Geometry) -> bool:
    (x0, y0, x1, y1), (low, high) = geometry.crop, geometry.levels or (0, 1)
    (width, height), (source_width, source_height) = geometry.size, geometry.source
    ignored = geometry.ignored
    return (
        all(type(side) is int and side > 0 for side in (width, height, source_width, source_height))
        and (0 <= x0 < x1 <= 1 and 0 <= y0 < y1 <= 1)
        and -np.inf < low < high < np.inf
        and (geometry.fps is None or 0 < geometry.fps < np.inf)
        and (ignored is None or (ignored.dtype == bool and ignored.shape == (height, width)))
    )


def _are_numbers(array: Array, count: int) -> bool:
    return array.shape == (count,) and array.dtype.kind == "f" and bool(np.isfinite(array).all())


def _check_plugin(record: dict[str, Any], name: str) -> None:
    kind, component, distribution = record["kind"], record["name"], record["distribution"]
    if not any(entry.component.name == component for entry in registry.components(kind)):
        remedy = f"from the plugin {distribution} {record['version']}, which is not installed"
        if distribution == registry.LOCAL:
            remedy = "which was defined in a script. Call vadframe.register on it first"
        for plugin in registry.broken_plugins():
            if plugin.distribution == distribution:
                remedy = f"from the plugin {distribution}, which failed to load: {plugin.error}"
        raise UserError(f"{name} needs the {kind} '{component}' {remedy}.")


def _check_size(sizes: dict[str, int], name: str) -> None:
    if sum(sizes.values()) > MAX_UNPACKED_BYTES or sizes.get("model.json", 0) > MAX_JSON_BYTES:
        raise UserError(
            f"{name} is too large: unpacked, a model may have {MAX_UNPACKED_BYTES // 10**6:,} MB, "
            f"of which {MAX_JSON_BYTES // 10**6} MB are JSON"
        )
