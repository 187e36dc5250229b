import io
import struct
from xml.etree import ElementTree

import numpy as np
import pytest
import pyvips
import tifffile
from PIL import Image, IptcImagePlugin
from PIL.PngImagePlugin import PngInfo
from samples import UNESTIMATED, disc, photo, saved

import foveate
from foveate.io.encoders import tiff

SUFFIXES = ["jpg", "png", "webp", "tif", "avif"]
XMP = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF><rdf:Description tiff:Orientation="6" '
    b'exif:GPSLatitude="48,51N" xmp:Rating="5"><exif:PixelXDimension>48</exif:PixelXDimension>'
    b"<xmp:Thumbnails><rdf:Alt>preview</rdf:Alt></xmp:Thumbnails></rdf:Description></rdf:RDF></x:xmpmeta>"
)
CREDIT = "© Zoë (studio), 2026".encode()


@pytest.fixture
def camera(tmp_path):
    """A JPEG at 300 dpi with date, camera, copyright, position, thumbnail, XMP and IPTC."""
    exif = Image.Exif()
    exif.update(
        {
            271: "Maker",
            272: "Model 1",
            306: "2026:05:04 03:02:01",
            33432: CREDIT,
            282: 300,
            283: 300,
            296: 2,
        }
    )
    exif[0x8769] = {
        36867: "2026:05:04 03:02:00",
        33434: 1 / 250,
        36881: "+02:00",
        42036: "Lens 50",
        40962: 48,
        40963: 40,
        42033: "SERIAL-77",
    }
    exif[0x8825] = {1: "N", 2: (48, 51, 30)}
    Image.fromarray(photo()).save(plain := io.BytesIO(), "JPEG", exif=exif, xmp=XMP, dpi=(300, 300))
    Image.fromarray(photo(8, 8)).save(thumbnail := io.BytesIO(), "JPEG")
    image = pyvips.Image.new_from_buffer(plain.getvalue(), "").copy()
    image.set_type(pyvips.GValue.blob_type, "jpeg-thumbnail-data", thumbnail.getvalue())
    records = b"\x1c\x02\x78\x00\x07Caption"
    image.set_type(
        pyvips.GValue.blob_type,
        "iptc-data",
        b"Photoshop 3.0\x008BIM\x04\x04\0\0" + struct.pack(">I", len(records)) + records,
    )
    image.jpegsave(str(tmp_path / "a.jpg"))
    assert (tmp_path / "a.jpg").read_bytes().count(b"\xff\xd8\xff") == 2
    return tmp_path / "a.jpg"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_date_camera_and_copyright_are_kept_and_the_print_size_holds(camera, suffix):
    path = foveate.upscale_file(camera, camera.with_name(f"b.{suffix}"))
    result = Image.open(path)
    exif = result.getexif()
    details = exif.get_ifd(0x8769)
    assert (exif[271], exif[272], exif[306]) == ("Maker", "Model 1", "2026:05:04 03:02:01")
    assert exif[33432].encode("latin-1") == CREDIT
    assert (details[36867], float(details[33434])) == ("2026:05:04 03:02:00", 1 / 250)
    assert float(exif[282]) == pytest.approx(600, abs=0.1)
    assert result.info.get("dpi", (600, 600)) == pytest.approx((600, 600), abs=0.1)
    assert (details[40962], details[40963], exif.get_ifd(0x8825)[1]) == (96, 80, "N")
    assert (details[36881], details[42036]) == ("+02:00", "Lens 50")
    if suffix == "tif":
        assert exif[36867] == details[36867]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_metadata_is_read_from_every_format(camera, suffix):
    between = foveate.upscale_file(camera, camera.with_name(f"b.{suffix}"))
    result = Image.open(foveate.upscale_file(between, camera.with_name("c.jpg")))
    assert (result.getexif()[272], result.getexif().get_ifd(0x8769)[36867]) == (
        "Model 1",
        "2026:05:04 03:02:00",
    )
    assert result.info["dpi"] == pytest.approx((1200, 1200), abs=1)
    assert b'xmp:Rating="5"' in result.info["xmp"]


def test_what_has_become_stale_is_dropped_and_the_caption_is_not(camera):
    path = foveate.upscale_file(camera)
    assert path.read_bytes().count(b"\xff\xd8\xff") == 1
    xmp = Image.open(path).info["xmp"]
    assert not any(stale in xmp for stale in (b"Orientation", b"PixelXDimension", b"preview"))
    assert IptcImagePlugin.getiptcinfo(Image.open(path))[2, 120] == b"Caption"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_stripping_leaves_no_word_of_the_original(camera, suffix):
    path = foveate.upscale_file(camera, camera.with_name(f"b.{suffix}"), strip=True)
    assert not any(
        word in path.read_bytes() for word in (b"Maker", b"2026", b"Rating", b"Caption", b"Exif")
    )
    assert 271 not in Image.open(path).getexif()


@pytest.mark.parametrize("background", ["blur", "transparent", "white"])
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_nothing_that_a_background_hides_survives_in_the_metadata(camera, suffix, background):
    path = foveate.upscale_file(
        camera, camera.with_name(f"b.{suffix}"), mask=disc(48, 40, 9), background=background
    )
    exif, data = Image.open(path).getexif(), path.read_bytes()
    assert not exif.get_ifd(0x8825)
    assert b"\xff\xd8\xff\xe0" not in data[1:]  # the thumbnail
    assert not any(word in data for word in (b"GPS", b"preview", b"SERIAL", b"Caption"))
    assert exif[33432].encode("latin-1") == CREDIT


@pytest.mark.parametrize("suffix", ["png", "webp", "tif", "avif"])
def test_a_cut_out_holds_nothing_of_the_far_background(tmp_path, suffix):
    mask, secret = disc(200, 200, 12) > 0.5, photo(200, 200)
    secret[:16] = 0
    results = [
        foveate.upscale_file(
            saved(tmp_path / f"{name}.png", picture),
            format=suffix,
            mask=mask,
            background="transparent",
            **UNESTIMATED,
        )
        for name, picture in (("a", photo(200, 200)), ("b", secret))
    ]
    assert results[0].read_bytes() == results[1].read_bytes()
    assert np.array(Image.open(results[0]))[:300, :150].max() <= 1


def test_the_far_background_only_tints_a_soft_edge():
    mask, secret = disc(200, 200, 12), photo(200, 200)
    secret[:16] = 0
    a, b = (foveate.cutout(picture, mask=mask) for picture in (photo(200, 200), secret))
    assert np.array_equal(a[mask % 1 == 0], b[mask % 1 == 0])
    assert np.abs(a.astype(int) - b).max() <= 3


def test_png_keeps_its_text(tmp_path):
    chunks = PngInfo()
    chunks.add_text("Copyright", "Zoë 写真")
    assert (
        Image.open(foveate.upscale_file(saved(tmp_path / "a.png", pnginfo=chunks))).text[
            "Copyright"
        ]
        == "Zoë 写真"
    )


@pytest.mark.parametrize(
    "exif",
    [
        b"Exif\0\0",
        b"Exif\0\0nonsense",
        b"Exif\0\0II*\0\xff\xff\0\0",
        b"Exif\0\0II*\0\x08\0\0\0\x09\0cut",
    ],
)
def test_broken_exif_does_not_stop_the_picture(tmp_path, exif):
    assert Image.open(foveate.upscale_file(saved(tmp_path / "a.jpg", exif=exif))).size == (96, 80)


def test_the_loss_of_a_gain_map_is_told(tmp_path, caplog):
    xmp = b'<d xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/" hdrgm:Version="1.0"/>'
    result = foveate.upscale_file(saved(tmp_path / "a.jpg", xmp=xmp))
    assert "gain map cannot be kept" in caplog.text
    assert b"hdrgm:Version" not in result.read_bytes()


@pytest.mark.parametrize("target", SUFFIXES)
@pytest.mark.parametrize("source", ["jpg", "png", "tif", "bmp"])
def test_the_print_size_holds_without_exif_too(tmp_path, source, target):
    result = Image.open(
        foveate.upscale_file(saved(tmp_path / f"a.{source}", dpi=(300, 300)), format=target)
    )
    assert float(result.info.get("dpi", [0])[0] or result.getexif()[282]) == pytest.approx(
        600, abs=0.1
    )


def test_exif_that_a_png_holds_as_hex_text_is_read(tmp_path):
    exif, chunks = Image.Exif(), PngInfo()
    exif[274], exif[271] = 6, "Maker"
    chunks.add_text(
        "Raw profile type exif",
        f"\nexif\n{len(exif.tobytes()):8}\n{exif.tobytes().hex()}\n",
        zip=True,
    )
    result = Image.open(foveate.upscale_file(saved(tmp_path / "a.png", pnginfo=chunks)))
    assert (result.size, result.getexif()[271]) == ((80, 96), "Maker")


def with_segment(path, marker, body):
    data = path.read_bytes()
    path.write_bytes(data[:2] + struct.pack(">BBH", 255, marker, len(body) + 2) + body + data[2:])
    return path


def with_iptc(path, datasets):
    records = b"".join(struct.pack(">3BH", 28, 2, key, len(text)) + text for key, text in datasets)
    head = b"Photoshop 3.0\x008BIM\x04\x04\0\0" + struct.pack(">I", len(records))
    return with_segment(path, 0xED, head + records)


def xmp_texts(path, name):
    tree = ElementTree.fromstring(Image.open(path).info["xmp"])
    return [text for node in tree.iterfind(f".//{{*}}{name}") for text in node.itertext()]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_cut_out_keeps_the_credit_in_xmp_and_nothing_around_it(tmp_path, suffix, caplog):
    xmp = (
        b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><!-- secret -->'
        b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        b'<rdf:Description xmlns:d="http://purl.org/dc/elements/1.1/" d:coverage="secret">'
        b"<d:rights><rdf:Alt><rdf:li>Ann &amp; Bo</rdf:li></rdf:Alt></d:rights>"
        b"<d:source><rdf:Description><d:creator>secret</d:creator></rdf:Description></d:source>"
        b"</rdf:Description></rdf:RDF></x:xmpmeta>"
    )
    source = saved(tmp_path / "a.jpg", xmp=xmp, comment="secret")
    result = foveate.upscale_file(source, format=suffix, mask=disc(48, 40, 9), background="white")
    assert xmp_texts(result, "rights") == ["Ann & Bo"]
    assert (b"secret" in result.read_bytes(), caplog.text) == (False, "")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_cut_out_keeps_the_credit_in_iptc_and_not_the_place(tmp_path, suffix):
    source = with_iptc(saved(tmp_path / "a.jpg"), [(90, b"secret"), (116, CREDIT)])
    result = foveate.upscale_file(source, format=suffix, mask=disc(48, 40, 9), background="white")
    assert (CREDIT in result.read_bytes(), b"secret" in result.read_bytes()) == (True, False)


@pytest.mark.parametrize("suffix", ["png", "webp", "avif"])
def test_iptc_becomes_xmp_where_a_format_has_no_place_for_it(tmp_path, suffix, caplog):
    datasets = [(25, b"cat"), (25, b"caf\xe9"), (55, b"20260504"), (60, b"030201+0200"), (7, b"?")]
    result = foveate.upscale_file(with_iptc(saved(tmp_path / "a.jpg"), datasets), format=suffix)
    assert xmp_texts(result, "subject") == ["cat", "café"]
    assert xmp_texts(result, "DateCreated") == ["2026-05-04T03:02:01+02:00"]
    assert "left out: IPTC field 2:7\n" in caplog.text


def test_text_and_comments_move_to_where_the_format_has_room(tmp_path, caplog):
    chunks = PngInfo()
    for key, value in {"Copyright": "Zoë", "Comment": "Hello", "parameters": "?"}.items():
        chunks.add_text(key, value)
    jpeg = foveate.upscale_file(saved(tmp_path / "a.png", pnginfo=chunks), format="jpeg")
    assert (xmp_texts(jpeg, "rights"), Image.open(jpeg).info["comment"]) == (["Zoë"], b"Hello")
    assert "left out: text 'parameters'\n" in caplog.text
    assert Image.open(foveate.upscale_file(jpeg, format="png")).text["Comment"] == "Hello"


def test_an_animated_png_keeps_its_text_and_xmp(tmp_path):
    chunks = PngInfo()
    chunks.add_text("Title", "Cat")
    chunks.add_itxt("XML:com.adobe.xmp", XMP.decode())
    more = {"save_all": True, "append_images": [Image.fromarray(photo()[::-1])]}
    result = Image.open(foveate.upscale_file(saved(tmp_path / "a.png", pnginfo=chunks, **more)))
    assert (result.n_frames, result.info["Title"]) == (2, "Cat")
    assert b'xmp:Rating="5"' in result.info["xmp"]


def test_what_is_left_out_is_named_unless_that_was_asked_for(camera, caplog):
    foveate.upscale_file(with_segment(camera, 0xEB, b"JP\0\0"), strip=True)
    assert caplog.text == ""
    foveate.upscale_file(camera, overwrite=True)
    assert "left out: thumbnail, Content Credentials\n" in caplog.text


@pytest.mark.parametrize(
    "xmp",
    [b"<a><b></a>", b"<a>" * 5000 + b"</a>" * 5000, b'<!DOCTYPE a [<!ENTITY b "c">]><a/>'],
    ids=["broken", "deep", "entities"],
)
def test_xmp_that_cannot_be_checked_is_left_out_with_a_note(tmp_path, xmp, caplog):
    result = Image.open(foveate.upscale_file(saved(tmp_path / "a.jpg", xmp=xmp)))
    assert ("xmp" in result.info, "unreadable XMP" in caplog.text) == (False, True)


def test_a_bigtiff_holds_the_position_too(camera, monkeypatch):
    monkeypatch.setattr(tiff, "_LARGEST_CLASSIC", 0)
    with tifffile.TiffFile(foveate.upscale_file(camera, format="tiff")) as result:
        tags = result.pages[0].tags
        assert (result.is_bigtiff, tags["GPSTag"].value["GPSLatitudeRef"]) == (True, "N")
        assert tags["ExifTag"].value["LensModel"] == "Lens 50"
