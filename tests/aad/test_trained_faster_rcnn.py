"""The whole of AAD, with a small Faster R-CNN that is trained here on the generated street."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import roc_auc_score

import vadframe
from vadframe.street import CLASSES, Street
from vadframe.testing import check_component
from vadframe_plugins.model.aad.object_prior import ObjectPrior
from vadframe_plugins.networks import one_torch_thread

torch = pytest.importorskip("torch")
networks = pytest.importorskip("aad.networks")

WIDTH, HEIGHT = 120, 80
STEPS = 600
NORMAL = [Street(seed, seconds=8, width=WIDTH) for seed in range(6)]
SLOW_VEHICLE = Street(7, seconds=16, events={"slow_vehicle": 4}, width=WIDTH)


def examples():
    """Frames with their boxes, of other people and vans than the test's."""
    for seed in range(100, 140):
        street = Street(seed, seconds=30, events={"slow_vehicle": 4}, width=WIDTH, fps=0.3)
        objects = street.objects
        for number, frame in enumerate(street.frames):
            here = objects.frame == number
            boxes, labels = torch.tensor(objects.boxes[here]), torch.tensor(objects.label[here] + 1)
            yield [torch.tensor(frame).permute(2, 0, 1) / 255], [{"boxes": boxes, "labels": labels}]


def trained(seed):
    torch.manual_seed(seed)
    model = networks.small_faster_rcnn(
        min_size=HEIGHT, rpn_pre_nms_top_n_train=300, box_batch_size_per_image=64
    )
    batches = list(examples())
    optimiser = torch.optim.AdamW(model.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=STEPS)
    for index in torch.randint(len(batches), (STEPS,)):
        sum(model(*batches[index]).values()).backward()
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
    return model


@pytest.fixture(scope="module")
def detector(tmp_path_factory):
    file = tmp_path_factory.mktemp("weights") / "street.pt"
    with one_torch_thread():
        torch.save(trained(seed=0).state_dict(), file)
    shape = {"classes": list(CLASSES), "anchors": networks.ANCHORS, "size": HEIGHT}
    return {"weights": str(file), "every": 5, "confidence": 0.95, **shape}


def fit(recipe, **settings):
    return vadframe.fit(recipe, [street.frames for street in NORMAL], set=settings, fps=10, jobs=1)


@pytest.mark.parametrize("partition", ["pooled", "boxes"])
def test_aad_finds_a_vehicle_at_walking_pace(detector, partition):
    settings = {f"detector.{name}": value for name, value in detector.items()}
    method = fit("aad", **settings, **{"branches.objects.partition": partition})
    result = method.score(SLOW_VEHICLE.frames)
    alarming = result.scores > result.threshold
    assert not alarming[~SLOW_VEHICLE.labels].any()
    assert alarming[SLOW_VEHICLE.labels].mean() > 0.5  # It is a while before enough is in view.
    event = result.events[0]
    x0, y0, x1, y1 = event.box
    assert SLOW_VEHICLE.masks[event.peak_frame, y0:y1, x0:x1].any()
    assert (event.branch, event.why) == ("objects", "car where none has been seen")

    axes = Figure().subplots()
    (prior,) = (stage for _, stage in method.stages() if isinstance(stage, ObjectPrior))
    prior.draw(axes)
    assert axes.get_legend().texts[0].get_text() == "person"
    red = np.asarray(axes.images[0].get_array())[..., 0]
    assert red[len(red) // 2].mean() > 0.3
    assert red[-1].max() == 0


def test_aad_motion_misses_it():
    result = fit("aad-motion").score(SLOW_VEHICLE.frames)
    assert result.events == []
    assert roc_auc_score(SLOW_VEHICLE.labels, result.scores) < 0.7


def test_the_detector_conforms(detector):
    check_component("faster_rcnn", detector | {"every": 8})
