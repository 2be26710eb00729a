description: AAD as published. Its motion map, and a map of the objects that Faster R-CNN finds.
extends: aad-motion
detector: {use: faster_rcnn, confidence: 0.8}
branches:
  motion: {}
  # Motion's scores have a long tail and the objects' have none, so at weight 1 only motion alarms.
  objects: {features: object_classes, model: object_prior, weight: 2}
