description: Robust flow and its uniformity in 9x9x7 cuboids, under one Gaussian mixture (Tomé Alonso).
input: {width: 238}
flow: robust
partition: {use: cuboids, size: [9, 9, 7], stride: [6, 6]}
features: d2
model: {use: global_gmm, components: 100, floor: 0.003, trials: 1, lloyd_steps: 2, tolerance: 0.01}
scorer: {use: max, smooth: 17, filter: median}
