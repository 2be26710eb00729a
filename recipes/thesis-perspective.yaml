description: The thesis method with uniformity, after far and near motion are brought to one scale.
extends: thesis-d2
features: {use: perspective, of: d2}
