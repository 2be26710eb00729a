description: Ours, with no network. Block matching, steady velocities, and a learned speed limit for each place and heading.
input: {width: 360}
flow: {use: block_match, causal: true}
partition: moving_cells
features: trajectory
model: {use: neighbourhood, of: speed_limit, cells: 3}
scorer: {use: top_k, k: 10, smooth: 5}
