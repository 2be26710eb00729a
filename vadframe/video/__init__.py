"""Footage in and out."""
