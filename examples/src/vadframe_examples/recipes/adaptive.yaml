description: Each cell's flow, against a mean and variance that keep adapting.
input: {max_width: 240}
flow: dis
partition: {use: cuboids, size: [12, 12, 3]}
features: flow_vector
model: example_adaptive
