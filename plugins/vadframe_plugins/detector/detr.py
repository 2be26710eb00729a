"""Object detection models from Hugging Face."""

from __future__ import annotations

from typing import Any

from vadframe_plugins.detector.network import Network, NetworkDetector
from vadframe_plugins.networks import hub_revision, load_image_processor, load_pretrained

_WHAT = "an object detector"


class Detr(NetworkDetector):
    def fingerprint(self) -> str:
        return f"{hub_revision(self.params.weights) or 'a folder'} on {super().fingerprint()}"

    def load(self, device: str) -> Network:
        from transformers import AutoModelForObjectDetection

        from vadframe_plugins.detector.speedups import for_inference

        name, confidence = self.params.weights, self.params.confidence
        model = for_inference(load_pretrained(AutoModelForObjectDetection, name, _WHAT), device)
        processor = load_image_processor(name, _WHAT)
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


def _scaled(own: dict[str, int | None], shorter: int | None) -> dict[str, int]:
    """The processor's limits on an image's sides, scaled so that the least is `shorter`."""
    sides = {name: side for name, side in own.items() if side}
    scale = shorter / min(sides.values()) if shorter else 1
    return {name: round(side * scale) for name, side in sides.items()}
