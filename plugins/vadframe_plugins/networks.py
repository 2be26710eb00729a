"""What components with a pretrained network share. Each function imports what it needs itself."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, nullcontext
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast

from pydantic import Field

from vadframe import UserError, turn_on

Device = Annotated[
    str,
    Field(
        pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$",
        description="cpu, cuda, cuda:N or mps. auto takes CUDA if it is there, in half precision.",
    ),
]
Batch = Annotated[int, Field(ge=1, description="The most frames that go to a GPU at once.")]
Loaded = TypeVar("Loaded")

_loading_lock = threading.Lock()


def choose_device(wanted: str) -> str:
    if wanted == "cpu":
        return wanted
    import torch

    if wanted == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    device = torch.device(wanted)
    if (device.index or 0) >= torch.get_device_module(device).device_count():
        raise UserError(f"torch finds no device '{wanted}'. Use `device: auto`.")
    return wanted


def batch_size(device: str, wanted: int) -> int:
    """A CPU gains nothing from batches, and its rounding would depend on the chunk."""
    return 1 if device == "cpu" else wanted


def load_once(load: Callable[..., Loaded], weights: str, *arguments: Hashable) -> Loaded:
    """`load(*arguments)`, shared by all threads until the weights' files are saved anew."""
    path = Path(weights)
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    written = tuple(file.stat().st_mtime_ns for file in files if file.exists())
    with _loading_lock, one_torch_thread():
        return cast(Loaded, _remembered(load, arguments, written))


@lru_cache(maxsize=4)
def _remembered(
    load: Callable[..., object], arguments: tuple[Hashable, ...], _written: tuple[int, ...]
) -> object:
    return load(*arguments)


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """The engine has a thread on each core already. torch keeps its count for each of them."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def inference(device: str) -> Iterator[None]:
    """One thread, no gradients, and half precision on CUDA.

    Threads take turns on a GPU, or it would need memory for a batch from every core.
    """
    import torch

    turn = nullcontext() if device == "cpu" else turn_on(device.removesuffix(":0"))
    half = torch.autocast("cuda", torch.float16, enabled=device.startswith("cuda"))
    with turn, one_torch_thread(), torch.inference_mode(), half:
        yield


def hub_revision(name: str) -> str | None:
    """The Hub's commit that is on this machine, or else its latest. None for a folder."""
    if Path(name).is_dir():
        return None
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    with _loading(name, "a model"):
        if Path(name).is_absolute() or name.startswith("."):
            raise FileNotFoundError("there is no such folder")
        config = try_to_load_from_cache(name, "config.json")
        if not isinstance(config, str):
            config = hf_hub_download(name, "config.json")
    return Path(config).parent.name


def load_pretrained(auto_class: Any, name: str, what: str, **options: Any) -> Any:
    """A transformers model, all of whose weights are trained. `what` is like "a detector"."""
    model, report = _from_pretrained(
        auto_class,
        name,
        what,
        dtype="float32",
        weights_only=True,
        output_loading_info=True,
        **options,
    )
    if missing := sorted(report["missing_keys"]):  # The library has made these up at random.
        raise UserError(f"'{name}' is not {what}: it lacks trained weights for {missing[0]}")
    return model


def load_image_processor(name: str, what: str) -> Any:
    from transformers import AutoImageProcessor

    return _from_pretrained(AutoImageProcessor, name, what)


def _from_pretrained(auto_class: Any, name: str, what: str, **options: Any) -> Any:
    revision = hub_revision(name)
    with _loading(name, what), _quiet_transformers():
        return auto_class.from_pretrained(
            name, revision=revision, trust_remote_code=False, **options
        )


@contextmanager
def _loading(name: str, what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The Hub, safetensors and transformers each raise their own kinds.
        cause = str(error).strip().partition("\n")[0]
        raise UserError(
            f"cannot load '{name}': {cause}\nGive `weights:` the name of {what} on the Hugging "
            "Face Hub, or a folder that holds one. On a machine with a connection, "
            "`hf download NAME --local-dir FOLDER` makes such a folder."
        ) from error


@contextmanager
def _quiet_transformers() -> Iterator[None]:
    """Its bar would break ours, and its table of unused weights alarms users for nothing."""
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(
        lambda bar, args, options: bar(*args, **options | {"disable": True})
    )
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)
