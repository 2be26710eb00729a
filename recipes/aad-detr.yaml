description: AAD with DETR as its detector, looking at every tenth frame.
extends: aad
detector: {use: detr, confidence: 0.8, every: 10, size: 400}
