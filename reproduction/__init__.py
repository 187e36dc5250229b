"""The two papers' experiments, on public pictures: `python -m reproduction --help`."""
