description: Histograms of flow directions, and one Gaussian mixture.
input: {max_width: 240}
flow: dis
partition: {use: cuboids, size: [12, 12, 5]}
features: [position, example_directions]
model: {use: global_gmm, components: 16}
