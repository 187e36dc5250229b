"""The axes and physical scale of a TIFF stack, as ImageJ, OME and tifffile describe them."""

import json
import re
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from foveate.io.metadata.placement import Placement
from foveate.io.metadata.xmp import parse_xml, remove


@dataclass(frozen=True)
class Stack:
    """One page's share. Only the first page of a file has the description."""

    kind: Literal["imagej", "ome", "shaped"]
    description: str = ""
    density: tuple[float, float] | None = None  # pixels for each of ImageJ's units
    display: dict[str, Any] = field(default_factory=dict)  # ImageJ's labels, ranges and colours


def updated_stack(stack: Stack, placement: Placement) -> tuple[Stack, list[str]]:
    """With the names of what it loses. Raises ValueError if the description cannot be made true."""
    description, lost = stack.description, list[str]()
    if description and stack.kind == "imagej":
        description = _imagej(description, placement)
    elif description and stack.kind == "ome":
        description, lost = _ome(description, placement)
    elif description:
        description = _shaped(description, placement)
    density = stack.density and placement.density(*stack.density)
    return replace(stack, description=description, density=density), lost


def uncalibrated(stack: Stack) -> Stack:
    """ImageJ would read a resolution for printing as the size of the specimen."""
    if stack.kind != "imagej":
        return stack
    return replace(
        stack, description=re.sub("(?m)^y?unit=.*\n?", "", stack.description), density=None
    )


def _imagej(description: str, placement: Placement) -> str:
    """Its origin is the only thing that is measured in pixels."""
    lines = dict(line.partition("=")[::2] for line in description.splitlines())
    if "xorigin" in lines or "yorigin" in lines:
        origin = placement.matrix @ (*(float(lines.get(f"{axis}origin", 0)) for axis in "xy"), 1)
        lines |= {"xorigin": f"{origin[0]:.9g}", "yorigin": f"{origin[1]:.9g}"}
    return "".join(f"{name}={value}\n" for name, value in lines.items())


def _ome(description: str, placement: Placement) -> tuple[str, list[str]]:
    root, lost = parse_xml(description.encode()), []
    for node in root.getElementsByTagName("*"):
        name = node.nodeName.rpartition(":")[2]
        if name == "Pixels":
            _resize_pixels(node, placement)
        elif name == "BinaryOnly" or (
            name == "UUID" and node.firstChild and node.firstChild.data != root.getAttribute("UUID")
        ):
            raise ValueError("it describes other files too")
        elif name in ("UUID", "ROI", "ROIRef"):  # planes with no UUID are in this file
            remove(node)
            lost += ["regions of interest"] * (name == "ROI")
    if root.hasAttribute("UUID"):
        root.removeAttribute("UUID")
    return '<?xml version="1.0" encoding="UTF-8"?>' + root.toxml(), lost


def _resize_pixels(pixels: Any, placement: Placement) -> None:
    if tuple(int(pixels.getAttribute(f"Size{axis}")) for axis in "XY") != placement.stored:
        raise ValueError("its pictures differ in size")
    old = dict(pixels.attributes.items())
    for name in [name for name in old if re.match("PhysicalSize[XY]", name)]:
        pixels.removeAttribute(name)
    before = "YX" if placement.orientation > 4 else "XY"
    for axis, was, side, scale in zip("XY", before, placement.size, placement.scale, strict=True):
        pixels.setAttribute(f"Size{axis}", str(side))
        if length := old.get(f"PhysicalSize{was}"):
            pixels.setAttribute(f"PhysicalSize{axis}", repr(float(length) / scale))
        if unit := old.get(f"PhysicalSize{was}Unit"):
            pixels.setAttribute(f"PhysicalSize{axis}Unit", unit)
    depth = {"bit": "uint8", "float": "uint16", "double": "uint16"}.get(old.get("Type", ""))
    if depth:
        pixels.setAttribute("Type", depth)
    for name in old.keys() & {"SignificantBits", "BigEndian", "Interleaved"}:  # the TIFF says
        pixels.removeAttribute(name)


def _shaped(description: str, placement: Placement) -> str:
    stated = json.loads(description)
    shape, axes = stated["shape"], stated["axes"]
    shape[axes.index("X")], shape[axes.index("Y")] = placement.size
    if "S" in axes:  # results have their samples last
        shape.append(shape.pop(axes.index("S")))
    return json.dumps({"shape": shape, "axes": axes.replace("S", "") + "S" * ("S" in axes)})
