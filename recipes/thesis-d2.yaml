description: The thesis method with uniformity of flow, which tells rigid objects from walkers.
extends: thesis-d1
features: d2
