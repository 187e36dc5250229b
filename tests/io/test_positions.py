"""Metadata that holds positions and sizes still points at the same things in the result."""

from xml.etree import ElementTree

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps
from PIL.PngImagePlugin import PngInfo
from samples import disc, photo, pixels, saved

import foveate

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "stArea": "http://ns.adobe.com/xmp/sType/Area#",
    "stDim": "http://ns.adobe.com/xap/1.0/sType/Dimensions#",
    "MP": "http://ns.microsoft.com/photo/1.2/",
    "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
    "GPano": "http://ns.google.com/photos/1.0/panorama/",
}
FACES = (
    '<rs:Regions rdf:parseType="Resource"><rs:AppliedToDimensions stDim:w="60" stDim:h="40"/>'
    '<rs:RegionList><rdf:Bag><rdf:li rdf:parseType="Resource"><rs:Name>Ann</rs:Name>'
    '<rs:Area stArea:x="0.2" stArea:y="0.3" stArea:w="0.1"><stArea:h>0.2</stArea:h></rs:Area>'
    "</rdf:li></rdf:Bag></rs:RegionList></rs:Regions>"
    '<MP:RegionInfo MPReg:Rectangle="0.15, 0.2, 0.1, 0.2"/>'
)


def packet(attributes="", elements=""):
    declared = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in NAMESPACES.items())
    description = f"<rdf:Description {attributes}>{elements}</rdf:Description>"
    return f"<rdf:RDF {declared}>{description}</rdf:RDF>".encode()


def properties(path):
    found = {}
    for node in ElementTree.fromstring(Image.open(path).info["xmp"]).iter():
        found |= {node.tag: node.text} | node.attrib
    return {
        f"{prefix}:{name.partition('}')[2]}": value
        for name, value in found.items()
        for prefix, namespace in NAMESPACES.items()
        if name.startswith(f"{{{namespace}}}")
    }


def marked():
    """A white box, where `FACES` says that Ann is."""
    picture = np.zeros((40, 60), np.uint8)
    picture[8:16, 9:15] = 255
    return picture


def mark_in(picture):
    """Its centre and sides, in pixels."""
    left, top, right, bottom = Image.fromarray(picture > 127).getbbox()
    return np.array([(left + right) / 2, (top + bottom) / 2, right - left, bottom - top])


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
def test_an_orientation_in_xmp_alone_is_applied_once(tmp_path, suffix):
    xmp, path = packet('tiff:Orientation="6"'), tmp_path / f"a.{suffix}"
    text = PngInfo()
    text.add_itxt("XML:com.adobe.xmp", xmp.decode())
    saved(path, marked(), xmp=xmp, pnginfo=text, tiffinfo={700: xmp})
    result = ImageOps.exif_transpose(Image.open(foveate.upscale_file(path))).convert("L")
    assert np.array_equal(mark_in(np.array(result)), 2 * mark_in(np.rot90(marked(), -1)))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_faces_and_the_subject_area_follow_the_picture(tmp_path, orientation):
    exif = Image.Exif()
    exif[274], exif[0x8769] = orientation, {37396: (12, 12, 6, 8), 41486: 100.0, 41487: 300.0}
    source = saved(tmp_path / "a.jpg", marked(), exif=exif, xmp=packet(elements=FACES))
    result = Image.open(path := foveate.upscale_file(source))
    mark, found, details = mark_in(pixels(path)), properties(path), result.getexif().get_ifd(0x8769)
    shares = mark / (result.size * 2)
    assert [float(found[f"stArea:{name}"]) for name in "xywh"] == pytest.approx(shares)
    assert (int(found["stDim:w"]), int(found["stDim:h"])) == result.size
    corner = np.array(found["MPReg:Rectangle"].split(","), float)
    assert corner == pytest.approx([*shares[:2] - shares[2:] / 2, *shares[2:]])
    assert details[37396] == tuple(mark)
    assert (details[41486], details[41487]) == ((200, 600) if orientation < 5 else (600, 200))


def test_a_panorama_keeps_its_angles(tmp_path):
    sizes = {
        "CroppedAreaImageWidthPixels": 60,
        "CroppedAreaImageHeightPixels": 40,
        "FullPanoWidthPixels": 200,
        "FullPanoHeightPixels": 100,
        "CroppedAreaLeftPixels": 7,
        "CroppedAreaTopPixels": 30,
    }
    xmp = packet(" ".join(f'GPano:{name}="{value}"' for name, value in sizes.items()))
    found = properties(foveate.upscale_file(saved(tmp_path / "a.jpg", marked(), xmp=xmp), scale=3))
    assert all(int(found[f"GPano:{name}"]) == 3 * value for name, value in sizes.items())


def test_positions_that_cannot_be_corrected_are_left_out_with_a_note(tmp_path, caplog):
    xmp = packet('exif:SubjectLocation="3 4" tiff:Make="M"', FACES.replace('x="0.2"', 'x="?"'))
    found = properties(foveate.upscale_file(saved(tmp_path / "a.jpg", marked(), xmp=xmp)))
    assert found.keys() & {"exif:SubjectLocation", "rs:Name", "tiff:Make"} == {"tiff:Make"}
    assert "left out: exif:SubjectLocation, mwg-rs:Regions\n" in caplog.text


@pytest.mark.parametrize(
    "moved", [{"crop": 0}, {"effect": "pop-up"}, {"canvas": (50, 50), "task": "cutout"}]
)
def test_no_position_survives_when_the_subject_moves(tmp_path, moved):
    source = saved(tmp_path / "a.jpg", photo(60, 40), xmp=packet(elements=FACES))
    assert (
        b"stArea:x" not in foveate.upscale_file(source, mask=disc(60, 40, 9), **moved).read_bytes()
    )


def ground_at(page, x, y):
    """The place on the map of a point that is measured from the picture's corner."""
    tags = page.geotiff_tags
    if tags["GTRasterTypeGeoKey"] == 2:
        x, y = x - 0.5, y - 0.5
    if "ModelTransformation" in tags:
        return np.dot(tags["ModelTransformation"], (x, y, 0, 1))[:2]
    ties = np.reshape(tags["ModelTiepoint"], (-1, 6))
    if "ModelPixelScale" in tags:
        return ties[0, 3:5] + ((x, y) - ties[0, :2]) * tags["ModelPixelScale"][:2] * (1, -1)
    return (x, y, 1) @ np.linalg.solve(np.c_[ties[:, :2], np.ones(3)], ties[:, 3:5])


@pytest.mark.parametrize("orientation", [1, 6])
@pytest.mark.parametrize("raster", [1, 2], ids=["area", "point"])
@pytest.mark.parametrize(
    "tags",
    [
        {33550: (10, 20, 0), 33922: (2, 3, 0, 5e5, 4e6, 0)},
        {34264: (8, 6, 0, 5e5, 6, -8, 0, 4e6, 0, 0, 0, 0, 0, 0, 0, 1)},
        {33922: (0, 0, 0, 100, 900, 0, 60, 0, 0, 700, 950, 0, 0, 40, 0, 90, 300, 0)},
    ],
    ids=["scale", "matrix", "points"],
)
def test_a_map_stays_over_the_same_ground(tmp_path, tags, raster, orientation, caplog):
    keys = (1, 1, 0, 2, 1025, 0, 1, raster, 3072, 0, 1, 32632)
    extra = [(code, "d", len(value), value) for code, value in tags.items()]
    extra += [(34735, "H", 12, keys), (274, "H", 1, orientation), (42113, "s", 0, "7")]
    tifffile.imwrite(tmp_path / "a.tif", marked(), extratags=extra)
    path = foveate.upscale_file(tmp_path / "a.tif", scale=3)
    with tifffile.TiffFile(tmp_path / "a.tif") as source, tifffile.TiffFile(path) as result:
        before, after = source.pages[0], result.pages[0]
        expected = ground_at(before, *mark_in(marked())[:2])
        assert ground_at(after, *mark_in(after.asarray())[:2]) == pytest.approx(expected, abs=1e-6)
        assert (after.geotiff_tags["ProjectedCSTypeGeoKey"], after.nodata) == (32632, 7)
    assert caplog.text == ""
    foveate.upscale_file(tmp_path / "a.tif", format="png")
    assert "left out: georeferencing" in caplog.text


STACK = np.arange(6, dtype=np.uint16).reshape(3, 2, 1, 1) * np.full((12, 16), 9000, np.uint16)


def upscaled_stack(tmp_path, picture=STACK, **options):
    tifffile.imwrite(tmp_path / "a.tif", picture, **options)
    return tifffile.TiffFile(foveate.upscale_file(tmp_path / "a.tif"))


def check_axes(tiff):
    assert (tiff.series[0].axes, tiff.series[0].shape) == ("ZCYX", (3, 2, 24, 32))
    assert np.abs(tiff.asarray()[..., 5, 5] / 9000 - [[0, 1], [2, 3], [4, 5]]).max() < 0.02


def test_an_imagej_stack_keeps_its_axes_scale_and_labels(tmp_path, caplog):
    stated = {"axes": "ZCYX", "unit": "um", "spacing": 3.5, "xorigin": 4, "Labels": list("abcdef")}
    with upscaled_stack(tmp_path, imagej=True, resolution=(4, 5), metadata=stated) as tiff:
        check_axes(tiff)
        kept = [tiff.imagej_metadata[name] for name in ("unit", "spacing", "xorigin", "Labels")]
        assert kept == ["um", 3.5, 8, list("abcdef")]
        forms = {(page.resolution, page.resolutionunit, page.is_tiled) for page in tiff.pages}
        assert (forms, caplog.text) == ({((8, 10), 1, False)}, "")


def test_an_ome_stack_keeps_its_axes_and_scale(tmp_path):
    stated = {"axes": "ZCYX", "PhysicalSizeX": 0.5, "PhysicalSizeY": 0.4, "PhysicalSizeZ": 2.0}
    with upscaled_stack(tmp_path, ome=True, metadata=stated) as tiff:
        check_axes(tiff)
        found = tifffile.xml2dict(tiff.ome_metadata)["OME"]["Image"]["Pixels"]
        assert [found[f"PhysicalSize{axis}"] for axis in "XYZ"] == [0.25, 0.2, 2.0]


def test_an_array_keeps_its_shape(tmp_path):
    with upscaled_stack(tmp_path, metadata={"axes": "ZCYX"}, photometric="minisblack") as tiff:
        check_axes(tiff)
    (tmp_path / "a_x2.tif").unlink()
    planar = np.zeros((2, 2, 3, 12, 16), np.uint8)
    with upscaled_stack(tmp_path, planar, photometric="rgb", planarconfig="separate") as tiff:
        assert tiff.asarray().shape == (2, 2, 24, 32, 3)


def test_an_imagej_stack_with_unlisted_pages_is_not_taken_for_one_picture(tmp_path):
    with pytest.raises(foveate.PictureError, match="does not list its pages"):
        upscaled_stack(tmp_path, imagej=True, truncate=True)
