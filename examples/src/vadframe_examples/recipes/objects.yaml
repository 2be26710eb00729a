description: The shape and speed of each moving object, and one Gaussian mixture.
input: {max_width: 360}
flow: dis
detector: example_blobs
partition: example_boxes
features: example_shape
model: {use: global_gmm, components: 3}
scorer: {use: max, smooth: 5}
