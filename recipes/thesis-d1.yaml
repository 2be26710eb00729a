description: The thesis's initial descriptor, position and summed flow, in 9x9x5 cuboids.
extends: thesis-d2
# The thesis's depth is 7 or 10 frames, over which a sum alone dilutes small, fast objects.
partition: {use: cuboids, size: [9, 9, 5], stride: [6, 6]}
features: d1
