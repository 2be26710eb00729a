"""`vadframe cache`."""

import typer

app = typer.Typer(help="Show or empty the cache.", no_args_is_help=True)


@app.command()
def info() -> None:
    """Show where the cache is and what it holds."""
    from vadframe.cache import Cache

    cache = Cache()
    usage = cache.usage()
    total = sum(size for _, size in usage.values())
    print(f"{cache.folder}: {total / 1e9:.2f} of {cache.limit / 1e9:g} GB")
    for group, (entries, size) in sorted(usage.items()):
        print(f"  {group:10}{entries:8,} entries{size / 1e6:10,.1f} MB")


@app.command()
def clear() -> None:
    """Remove every entry. Results and saved models are not touched."""
    from vadframe.cache import Cache

    cache = Cache()
    size = sum(size for _, size in cache.usage().values())
    cache.clear()
    print(f"Removed {size / 1e6:,.1f} MB from {cache.folder}")
