"""Many files: naming, resuming, and sharing them out among cores or machines."""
