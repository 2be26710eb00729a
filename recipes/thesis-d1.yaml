description: Robust flow summed over 9x9x7 cuboids, and one Gaussian mixture for the scene (Tomé Alonso).
input: {width: 238}
flow: robust
partition: {use: cuboids, size: [9, 9, 7]}
features: d1
model: global_gmm
scorer: max
