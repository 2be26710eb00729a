"""What components with a pretrained network share. Each function imports what it needs itself."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from vadframe import UserError

Device = Annotated[
    str,
    Field(
        pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$",
        description="cpu, cuda, cuda:N or mps. auto takes CUDA if it is there, in half precision.",
    ),
]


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
    """One thread, no gradients, and half precision on CUDA."""
    import torch

    half = torch.autocast("cuda", torch.float16, enabled=device.startswith("cuda"))
    with one_torch_thread(), torch.inference_mode(), half:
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
