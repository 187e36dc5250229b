"""Repeat the experiments of one paper, or of both, and print their tables."""

import argparse
from importlib import import_module
from pathlib import Path

from foveate.compute.workers import Workers, available_cores

PAPERS = ("yang", "sun")

parser = argparse.ArgumentParser("python -m reproduction", description=__doc__)
parser.add_argument("--paper", choices=PAPERS, help="the default is both")
parser.add_argument(
    "--data",
    type=Path,
    required=True,
    metavar="FOLDER",
    help="laid out as docs/how-it-works/papers.md says",
)
parser.add_argument("--threads", type=int, default=available_cores(), metavar="N")
arguments = parser.parse_args()
for part in "upscaling", "domains", "classes":
    if not (arguments.data / part).is_dir():
        parser.error(f"{arguments.data / part} is not a folder")
for name in [arguments.paper] if arguments.paper else PAPERS:
    run = import_module(f"reproduction.{name}").run
    print(f"\n{name.capitalize()} et al.: {run.__doc__}\n", flush=True)
    run(arguments.data, Workers(arguments.threads))
