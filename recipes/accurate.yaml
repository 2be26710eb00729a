description: Ours, with a network. The speed limits of realtime, plus DINOv2's view of whatever moves.
extends: realtime
branches:
  motion:
    features: {use: trajectory, ahead: 6, steady: 0.8}
  appearance:
    partition: {use: moving_cells, size: 12, every: 4}
    features: dino
    model: {use: neighbourhood, of: nearest}
    weight: 0.8
scorer: {use: top_k, k: 4, smooth: 9}
