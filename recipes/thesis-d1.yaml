description: The thesis's initial descriptor, position and summed flow, in 9x12x5 cuboids.
extends: thesis-d2
# The thesis's cuboids are square and 7 or 10 frames deep. There, a sum dilutes small, fast objects.
partition: {size: [9, 12, 5]}
features: d1
model: {floor: 0.01, tolerance: 0.05}
