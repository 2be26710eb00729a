description: AAD's motion half, repaired. Each cell learns the speed of what moves there.
extends: aad-motion
features: flow_speed
model: {use: welford, moving: 0.5, floor: 0.5, sides: above}
scorer: {use: top_k, k: 100, smooth: 9}
