"""The metadata of a result. What is kept is true of it, and what is not is named."""

from contextlib import suppress
from dataclasses import replace

from foveate.io.formats import AVIF, JPEG, PNG, TIFF, Format
from foveate.io.metadata import iptc
from foveate.io.metadata.exif import updated_exif
from foveate.io.metadata.geotiff import updated_georeference
from foveate.io.metadata.placement import Placement
from foveate.io.metadata.record import Metadata
from foveate.io.metadata.stacks import uncalibrated, updated_stack
from foveate.io.metadata.xmp import Packet
from foveate.io.metadata.xmp_positions import correct_positions

LONGEST_JPEG_SEGMENT = 60_000  # libvips leaves out a longer packet

# How the old file stored its pixels. The new one says that for itself.
_ENCODING_XMP = (
    r"tiff:(?:Orientation|Image(?:Width|Length)|[XY]Resolution|ResolutionUnit|BitsPerSample|"
    r"Compression|PhotometricInterpretation|SamplesPerPixel|PlanarConfiguration|YCbCr\w+)|"
    r"exif:(?:Pixel[XY]Dimension|CompressedBitsPerPixel)|(?:tiff|exif):NativeDigest|dc:format|"
    r"photoshop:LegacyIPTCDigest|(?:hdrgm|HDRGainMap|G?Container):\w+"
)
_COLOUR_XMP = "photoshop:(?:ColorMode|ICCProfile)|exif:ColorSpace"
# These describe parts of the file that are not kept.
_ORPHANED_XMP = {
    "(?:xmp|xap):Thumbnails": "thumbnail",
    "photoshop:DocumentAncestors": "list of earlier documents",
    "xmpNote:HasExtendedXMP": "extended XMP",
    r"(?:GDepth|GImage):\w+": "depth map",
    r"G?Camera:(?:MotionPhoto|MicroVideo)\w*": "motion clip",
}
_PUBLIC_XMP = (
    r"dc:(?:creator|rights)|(?:xmpRights|cc):\w+|tiff:(?:Artist|Copyright|Make|Model)|"
    r"photoshop:(?:Credit|Source|AuthorsPosition|DateCreated)|xmp:CreateDate|"
    r"exif:DateTimeOriginal|aux:Lens|exifEX:LensModel|Iptc4xmpExt:DigitalSourceType|"
    r"plus:(?:CopyrightOwner|ImageCreator|Licensor|DataMining)"
)
_PUBLIC_TEXT = ("Author", "Copyright")
_TEXT_AS_XMP = {
    "Author": "dc:creator",
    "Copyright": "dc:rights",
    "Title": "dc:title",
    "Description": "dc:description",
    "Comment": "exif:UserComment",
    "Software": "xmp:CreatorTool",
}


def for_result(
    source: Metadata, placement: Placement, format: Format, *, private: bool, dpi: float | None
) -> Metadata:
    """For an upright picture that prints as large as before, or else at `dpi`.

    If `private`, part of the picture is hidden. Only what cannot betray it is kept, and
    `left_out` does not name the rest.
    """
    density = (dpi, dpi) if dpi else source.dpi and placement.density(*source.dpi)
    result, lost = replace(source, dpi=density, left_out=()), list(source.left_out)
    if source.exif:
        exif, names = updated_exif(
            source.exif, placement, density, private=private, converted=source.converted
        )
        result, lost = replace(result, exif=exif), names + lost
    if private:
        text = {key: value for key, value in source.text.items() if key in _PUBLIC_TEXT}
        credit = source.iptc and iptc.credit_of(source.iptc)
        result, lost = replace(result, iptc=credit, text=text, georeference={}), []
    result = _with_xmp(result, placement, format, private, lost)
    result = _with_georeference(result, placement, format, lost)
    result = _with_stack(result, placement, format, private, lost)
    if dpi and result.stack and result.stack.kind == "imagej":
        result, lost = replace(result, stack=uncalibrated(result.stack)), [*lost, "physical scale"]
    if result.hdr and format is AVIF:  # its one encoder that can state PQ and HLG takes no more
        held = {"Exif": result.exif, "XMP": result.xmp, "resolution": result.dpi}
        lost += [name for name, value in held.items() if value]
        lost += ["light levels"] * any(name in result.png_colour for name in (b"cLLI", b"mDCV"))
        result = result.stripped()
    return replace(result, left_out=tuple(dict.fromkeys(lost)))


def _with_xmp(
    metadata: Metadata, placement: Placement, format: Format, private: bool, lost: list[str]
) -> Metadata:
    """XMP also takes in the IPTC and text that the format has no other place for."""
    try:
        packet = Packet(metadata.xmp)
    except ValueError:
        packet = Packet(None)
        lost.append("unreadable XMP")
    if private:
        packet = packet.only(_PUBLIC_XMP)
    packet.remove(_ENCODING_XMP + f"|{_COLOUR_XMP}" * metadata.converted)
    lost += [name for pattern, name in _ORPHANED_XMP.items() if packet.remove(pattern)]
    lost += correct_positions(packet, placement)

    records, text = metadata.iptc, {}
    if records and not (format is TIFF or (format is JPEG and len(records) < LONGEST_JPEG_SEGMENT)):
        (properties, homeless), records = iptc.as_xmp(records), None
        lost += homeless
        lost += [f"IPTC's {name}" for name in properties if not packet.add(name, properties[name])]
    for key, value in metadata.text.items():
        fits = key == "Comment" and len(value.encode()) < LONGEST_JPEG_SEGMENT
        if format is PNG or (format is JPEG and fits):
            text[key] = value
        elif not (key in _TEXT_AS_XMP and packet.add(_TEXT_AS_XMP[key], [value])):
            lost.append(f"text {key!r}")
    xmp = packet.encoded()
    if format is JPEG and len(xmp or b"") > LONGEST_JPEG_SEGMENT:
        credit = packet.only(_PUBLIC_XMP).encoded() or b""
        xmp = credit if len(credit) < LONGEST_JPEG_SEGMENT else None
        lost.append("XMP that is too long for JPEG")
    return replace(metadata, xmp=xmp or None, iptc=records, text=text)


def _with_georeference(
    metadata: Metadata, placement: Placement, format: Format, lost: list[str]
) -> Metadata:
    if not metadata.georeference:
        return metadata
    if format is TIFF and placement.whole:
        with suppress(ValueError, TypeError):
            tags = updated_georeference(metadata.georeference, placement)
            return replace(metadata, georeference=tags)
    lost.append("georeferencing")
    return replace(metadata, georeference={})


def _with_stack(
    metadata: Metadata, placement: Placement, format: Format, private: bool, lost: list[str]
) -> Metadata:
    """A hidden background may change the channels, which the description counts."""
    if not metadata.stack:
        return metadata
    if format is TIFF and placement.whole and not private:
        with suppress(ValueError, TypeError, LookupError, AttributeError):
            stack, names = updated_stack(metadata.stack, placement)
            lost += names
            return replace(metadata, stack=stack)
    lost.append("axes and physical scale")
    return replace(metadata, stack=None)
