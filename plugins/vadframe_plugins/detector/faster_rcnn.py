"""torchvision's Faster R-CNN."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from vadframe import UserError
from vadframe_plugins.detector import FasterRcnnParams
from vadframe_plugins.detector.network import Network, NetworkDetector


class FasterRcnn(NetworkDetector):
    """The library's version fixes its COCO weights, so the fingerprint needs only the device."""

    params: FasterRcnnParams

    def load(self, device: str) -> Network:
        from vadframe_plugins.detector.checkpoint import from_checkpoint
        from vadframe_plugins.detector.speedups import for_inference

        weights, size = self.params.weights, self.params.size
        if Path(weights).is_file():
            model = from_checkpoint(Path(weights), self.params.anchors)
        else:
            model = _with_coco_weights(weights)
        classes = self._classes(model.roi_heads.box_predictor.cls_score.out_features)
        model.roi_heads.score_thresh = self.params.confidence
        if size:
            resize = model.transform
            resize.max_size = round(resize.max_size * size / resize.min_size[-1])
            resize.min_size = (size,)
        model = for_inference(model, device)
        # The model itself normalises and resizes, and gives boxes in the pixels of its input.
        return Network(lambda frames: model(list(frames / 255)), classes)

    def _classes(self, count: int) -> tuple[str, ...]:
        """A name for each of the network's outputs, of which the first is the background."""
        from torchvision.models.detection import FasterRCNN_ResNet50_FPN_Weights as Coco
        from torchvision.models.segmentation import FCN_ResNet50_Weights as Voc

        if (given := self.params.classes) is not None:
            if len(given) != count - 1:
                raise UserError(
                    f"`classes` has {len(given)} names, but '{self.params.weights}' tells "
                    f"{count - 1} classes from the background"
                )
            return ("__background__", *given)
        tables = (tuple(weights.DEFAULT.meta["categories"]) for weights in (Coco, Voc))
        numbered = tuple(f"class {n}" for n in range(count))
        return next((table for table in tables if len(table) == count), numbered)


def _with_coco_weights(name: str) -> Any:
    import torch
    from torchvision.models import get_model, get_model_weights, list_models

    if name not in (known := list_models(include="fasterrcnn_*")):
        raise UserError(f"`weights: {name}` is neither a file nor one of {', '.join(known)}")
    weights = get_model_weights(name).DEFAULT
    try:
        return get_model(name, weights=weights)
    except (OSError, RuntimeError) as error:
        raise UserError(
            f"cannot get the COCO weights of {name}: {error}\nDownload {weights.url} into "
            f"{Path(torch.hub.get_dir(), 'checkpoints')}, or give a checkpoint with "
            "`--set detector.weights=FILE`."
        ) from error
