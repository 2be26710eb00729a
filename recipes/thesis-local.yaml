description: The thesis's local variant, with a small Gaussian mixture in each cell.
extends: thesis-d2
features: [flow_sum, uniformity]
model: local_gmm
