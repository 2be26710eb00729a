"""Object detection models from Hugging Face."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vadframe import UserError
from vadframe_plugins.detector.network import Network, NetworkDetector


class Detr(NetworkDetector):
    def fingerprint(self) -> str:
        return f"{self._revision() or 'a folder'} on {super().fingerprint()}"

    def load(self, device: str) -> Network:
        from transformers import AutoImageProcessor, AutoModelForObjectDetection

        from vadframe_plugins.detector.speedups import for_inference

        name, confidence = self.params.weights, self.params.confidence
        source = {"revision": self._revision(), "trust_remote_code": False}
        with _loading(name), _quiet_transformers():
            processor = AutoImageProcessor.from_pretrained(name, **source)
            model, report = AutoModelForObjectDetection.from_pretrained(
                name, dtype="float32", weights_only=True, output_loading_info=True, **source
            )
        if missing := sorted(report["missing_keys"]):  # The library has made these up at random.
            raise UserError(
                f"'{name}' is not a trained detector: it has no weights for {missing[0]}"
            )
        model = for_inference(model, device)
        sizing = {"size": _scaled(dict(processor.size), self.params.size)}

        def find(frames: Any) -> Any:
            inputs = processor(
                images=frames, input_data_format="channels_first", return_tensors="pt", **sizing
            )
            return processor.post_process_object_detection(
                model(**inputs.to(device)),
                threshold=confidence,
                target_sizes=[frames.shape[2:]] * len(frames),
            )

        labels = model.config.id2label
        return Network(find, tuple(labels.get(n, f"class {n}") for n in range(max(labels) + 1)))

    def _revision(self) -> str | None:
        """The Hub's commit that is on this machine, or else its latest. None for a folder."""
        name = self.params.weights
        if Path(name).is_dir():
            return None
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        with _loading(name):
            config = try_to_load_from_cache(name, "config.json")
            if not isinstance(config, str):
                config = hf_hub_download(name, "config.json")
        return Path(config).parent.name


def _scaled(own: dict[str, int | None], shorter: int | None) -> dict[str, int]:
    """The processor's limits on an image's sides, scaled so that the least is `shorter`."""
    sides = {name: side for name, side in own.items() if side}
    scale = shorter / min(sides.values()) if shorter else 1
    return {name: round(side * scale) for name, side in sides.items()}


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The Hub, safetensors and transformers each raise their own kinds.
        cause = str(error).strip().partition("\n")[0]
        raise UserError(
            f"cannot load the detector '{name}': {cause}\nGive `weights:` the name of an object "
            "detection model on the Hugging Face Hub, or a folder that holds one. On a machine "
            "with a connection, `hf download NAME --local-dir FOLDER` makes such a folder."
        ) from error


@contextmanager
def _quiet_transformers() -> Iterator[None]:
    """Its table of unused weights alarms users for nothing. Missing ones are an error of ours."""
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
