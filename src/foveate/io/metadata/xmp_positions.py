"""XMP that holds positions or sizes: regions such as faces, panoramas and calibrations."""

from collections.abc import Callable
from dataclasses import replace

from foveate.io.metadata.placement import Placement
from foveate.io.metadata.xmp import Node, Packet, remove, set_value, value_of

# In pixels, by conventions that are not known here.
_IN_PIXELS = (
    r"exif:Subject(?:Area|Location)|acdsee-rs:Regions|drone-dji:(?:Calibrated\w+|DewarpData)|"
    r"Camera:(?:Vignetting(?:Center|Polynomial\w*)|DarkRowValue)"
)
# Still true after scaling, but not after a turn.
_IN_SHARES = (
    r"Iptc4xmpExt:ImageRegion|crs:(?:Crop\w+|HasCrop|\w+Corrections|Retouch\w+|RedEyeInfo)|"
    r"apple-fi:AngleInfo\w+|mwg-rs:Rotation|Camera:(?:PrincipalPoint|PerspectiveDistortion)"
)


def correct_positions(packet: Packet, placement: Placement) -> list[str]:
    """Returns the names of the properties that had to be removed instead."""
    lost = packet.remove(_IN_PIXELS)
    in_pixels = any(value_of(unit) != "relative" for unit in packet.find("Iptc4xmpExt:rbUnit"))
    lost += packet.remove("Iptc4xmpExt:ImageRegion") if in_pixels else []
    if placement.orientation != 1 or not placement.whole:
        lost += packet.remove(_IN_SHARES)
    for pattern, correct in _CORRECTIONS.items():
        nodes = packet.find(pattern)
        if nodes and not (placement.whole and _succeeds(correct, packet, nodes, placement)):
            lost += map(packet.name, nodes)
            for node in nodes:
                remove(node)
    return lost


def _succeeds(correct: Callable[..., None], *arguments: object) -> bool:
    try:
        correct(*arguments)
    except (ValueError, KeyError, AttributeError, ArithmeticError):
        return False
    return True


def _fields(packet: Packet, pattern: str, within: Node) -> dict[str, Node]:
    return {node.nodeName.partition(":")[2]: node for node in packet.find(pattern, within)}


def _numbers(fields: dict[str, Node], *names: str) -> list[float]:
    """Each is a decimal or a fraction."""
    parts = (value_of(fields[name]).partition("/") for name in names)
    return [float(top) / float(bottom or 1) for top, _, bottom in parts]


def _set(fields: dict[str, Node], **numbers: float) -> None:
    for name, number in numbers.items():
        set_value(fields[name], f"{number:.9g}")


def _regions(packet: Packet, nodes: list[Node], placement: Placement) -> None:
    """The Metadata Working Group's: centres and sides, as shares of the stored picture."""
    for regions in nodes:
        if size := _fields(packet, "stDim:[wh]", regions):
            (width, height), stored = _numbers(size, "w", "h"), placement.stored
            if (width - height) * (stored.width - stored.height) < 0 and placement.orientation > 4:
                placement = replace(placement, orientation=1)  # marked on the upright picture
            _set(size, w=placement.size.width, h=placement.size.height)
        for area in packet.find("mwg-rs:Area", regions):
            fields = _fields(packet, r"stArea:\w+", area)
            if "unit" in fields and value_of(fields["unit"]) != "normalized":
                raise ValueError("it is not in shares")
            x, y = placement.turned(*_numbers(fields, "x", "y"))
            _set(fields, x=x, y=y)
            if "w" in fields:
                width, height = placement.swapped(*_numbers(fields, "w", "h"))
                _set(fields, w=width, h=height)


def _rectangles(packet: Packet, nodes: list[Node], placement: Placement) -> None:
    """Microsoft's people tags: a corner and sides, as shares."""
    for rectangle in (found for node in nodes for found in packet.find("MPReg:Rectangle", node)):
        left, top, width, height = map(float, value_of(rectangle).split(","))
        x, y = placement.turned(left + width / 2, top + height / 2)
        width, height = placement.swapped(width, height)
        numbers = x - width / 2, y - height / 2, width, height
        set_value(rectangle, ", ".join(f"{number:.6f}" for number in numbers))


def _panorama(packet: Packet, nodes: list[Node], placement: Placement) -> None:
    """By the size that it states, since an earlier program may have left that stale."""
    fields = {node.nodeName.partition(":")[2]: node for node in nodes}
    for side, edge, size, shown in zip(
        ("Width", "Height"), ("Left", "Top"), placement.size, placement.shown, strict=True
    ):
        own = f"CroppedAreaImage{side}Pixels"
        factor = size / (_numbers(fields, own)[0] if own in fields else shown)
        for name in fields:
            if side in name or edge in name:
                _set(fields, **{name: round(_numbers(fields, name)[0] * factor)})


def _focal_plane(packet: Packet, nodes: list[Node], placement: Placement) -> None:
    fields = {packet.name(node).removeprefix("exif:FocalPlane")[0]: node for node in nodes}
    for axis, density in zip("XY", placement.density(*_numbers(fields, "X", "Y")), strict=True):
        set_value(fields[axis], f"{round(density * 100)}/100")


_CORRECTIONS = {
    "mwg-rs:Regions": _regions,
    "MP:RegionInfo": _rectangles,
    r"GPano:(?:\w+Pixels|LargestValidInteriorRect\w+)": _panorama,
    "exif:FocalPlane[XY]Resolution": _focal_plane,
}
