"""The one path that video takes through the stages, for fitting, scoring and watching."""
