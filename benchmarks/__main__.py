"""Run the benchmarks that are named, or all the quick ones."""

import argparse
import tempfile
from pathlib import Path

from benchmarks import commands, matting, page, product, solver, sparse, subject, video
from benchmarks.measuring import Bench

QUICK = {
    "peers": solver.against_peers,
    "onnx": solver.running_onnx_models,
    "video": video.against_animevideo,
    "threads": solver.on_two_threads,
    "estimates": solver.with_estimates,
    "mask": solver.with_a_mask,
    "matting": matting.against_pymatting,
    "matte": matting.matte_of_a_photo,
    "page": page.reacting,
    "lasso": sparse.coding,
    "dictionary": sparse.learning,
    "cutout": subject.against_the_assembly,
    "cutout-files": subject.from_file_to_file,
    "brush": subject.with_a_brush,
    "start": commands.starting,
    "photo": commands.one_photo,
}
SLOW = {
    "product": product.every_feature,
    "matte-memory": matting.matte_memory,
    "page-sizes": page.by_size,
    "page-load": page.under_load,
    "huge": commands.huge_pictures,
    "folder": commands.a_folder,
    "planning": commands.planning,
}

parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument(
    "names",
    nargs="*",
    metavar="NAME",
    help=f"quick: {', '.join(QUICK)}; slow: {', '.join(SLOW)}; or all",
)
parser.add_argument(
    "--pictures",
    type=Path,
    metavar="FOLDER",
    help="originals; the default is scikit-image's photos",
)
parser.add_argument(
    "--peer",
    type=Path,
    action="append",
    default=[],
    metavar="FILE.onnx",
    help="a real network to time: RGB in 0..1, NCHW, any size",
)
parser.add_argument(
    "--photo", type=Path, metavar="FILE", help="for `product`: 12 megapixels, with a subject"
)
parser.add_argument(
    "--only",
    action="append",
    default=[],
    metavar="FEATURE|SIZE",
    help="for `product`: such as cutout, 1MP, or one of each",
)
arguments = parser.parse_args()
known = QUICK | SLOW
names = list(known) if arguments.names == ["all"] else arguments.names or list(QUICK)
if unknown := set(names) - known.keys():
    parser.error(f"no benchmark is called {unknown.pop()}")
with tempfile.TemporaryDirectory() as scratch:
    bench = Bench(
        arguments.pictures, arguments.peer, Path(scratch), arguments.photo, arguments.only
    )
    for name in names:
        print(f"\n{name}: {known[name].__doc__}", flush=True)
        known[name](bench)
