"""The built-in components. They use the public API only, like any outside plugin."""
