description: Ours, with no network. Block matching, steady velocities, and a learned speed limit for each place and heading.
input: {max_width: 360}
flow: {use: block_match, causal: true}
partition: moving_cells
features: trajectory
model: speed_limit
scorer: {use: top_k, k: 6, smooth: 5}
