description: AAD's motion half as published. Farneback flow, pooled, and an adaptive Gaussian for each cell.
input: {max_width: 480}
flow: {use: farneback, lag: 2, causal: true}
partition: pooled
features: flow_vector
model: welford
scorer: max
