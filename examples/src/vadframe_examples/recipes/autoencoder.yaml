description: An autoencoder on raw patches, without flow.
input: {max_width: 120}
partition: {use: cuboids, size: [12, 12, 1]}
features: example_patches
model: example_autoencoder
scorer: {use: top_k, k: 5}
