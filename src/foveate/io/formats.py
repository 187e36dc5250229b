"""What each file format can hold, and which one a result gets."""

from dataclasses import dataclass

from foveate.errors import OptionError, OutputError
from foveate.image.geometry import Size


@dataclass(frozen=True)
class Contents:
    """What a result asks of its format."""

    alpha: bool = False
    animated: bool = False
    paged: bool = False
    hdr: bool = False


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...]
    longest_side: int
    alpha: bool = True
    grey: bool = True
    bits: int = 8
    animation: bool = False
    pages: bool = False
    hdr: bool = False

    def check(self, contents: Contents, sizes: list[Size]) -> None:
        """Refuse a result that would lose frames or cannot be encoded."""
        if contents.hdr and len(sizes) > 1:
            raise OutputError("HDR (PQ or HLG) is kept in still pictures alone; export one frame")
        if contents.hdr and not self.hdr:
            raise OutputError(f"{self.name} cannot hold HDR (PQ or HLG); write PNG or AVIF")
        if (contents.animated and not self.animation) or (contents.paged and not self.pages):
            others = "WebP, PNG or AVIF" if contents.animated else "TIFF"
            raise OutputError(f"{self.name} cannot hold these {len(sizes)} frames; write {others}")
        for size in sizes:
            if max(size) > self.longest_side:
                raise OutputError(
                    f"{size} is past {self.name}'s limit of {self.longest_side:,} pixels a side; "
                    "write PNG or TIFF, or make it smaller"
                )


JPEG = Format("JPEG", (".jpg", ".jpeg", ".jpe", ".jfif"), 65_500, alpha=False)
PNG = Format("PNG", (".png", ".apng"), 1_000_000, bits=16, animation=True, hdr=True)
WEBP = Format("WebP", (".webp",), 16_383, grey=False, animation=True)
TIFF = Format("TIFF", (".tif", ".tiff"), 10_000_000, bits=16, pages=True)
AVIF = Format("AVIF", (".avif", ".avifs"), 16_384, grey=False, bits=10, animation=True, hdr=True)

WRITTEN = {suffix: format for format in (JPEG, PNG, WEBP, TIFF, AVIF) for suffix in format.suffixes}
_USUAL = (
    WRITTEN
    | dict.fromkeys((".heic", ".heif", ".hif", ".mpo"), JPEG)
    | dict.fromkeys((".bmp", ".gif"), PNG)
)

PICTURE_SUFFIXES = frozenset(_USUAL)
_RAW_SUFFIXES = (
    ".3fr .arw .cr2 .cr3 .crw .dcr .dng .erf .iiq .kdc .mef .mos .mrw .nef .nrw .orf .pef .raf "
    ".raw .rw2 .rwl .sr2 .srf .srw .x3f"
)
VIDEO_MUXERS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska", ".webm": "webm"}
_VIDEO_SUFFIXES = ".3gp .avi .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .webm .wmv"

RAW_ADVICE = (
    "is a camera RAW file; develop it (in darktable or RawTherapee, say) and export a 16-bit TIFF"
)
VIDEO_ADVICE = (
    "is a video; `foveate upscale` takes those named *.mp4, *.mov, *.mkv or *.webm, "
    "and ffmpeg converts others"
)
# Most RAW files are TIFFs whose first picture is a thumbnail, so the name has to count.
ADVICE_BY_SUFFIX = dict.fromkeys(_RAW_SUFFIXES.split(), RAW_ADVICE) | dict.fromkeys(
    _VIDEO_SUFFIXES.split(), VIDEO_ADVICE
)


def format_named(name: str) -> Format:
    """From a name or a suffix: `jpeg`, `JPG`, `.tif`."""
    try:
        return WRITTEN["." + name.lower().removeprefix(".")]
    except KeyError:
        raise OptionError(
            f"cannot write the format {name!r}; use jpeg, png, webp, tiff or avif"
        ) from None


def default_format(suffix: str, contents: Contents) -> Format:
    """The format of a file with this suffix, or the nearest that loses nothing."""
    usual = _USUAL.get(suffix.lower(), PNG)
    if contents.hdr:
        return PNG
    if contents.paged:
        return TIFF
    if contents.animated and not (usual.animation and suffix.lower() in WRITTEN):
        return WEBP
    return PNG if contents.alpha and not usual.alpha else usual


def suffix_for(suffix: str, format: Format) -> str:
    """The source's own spelling of its suffix, if it is of this format."""
    return suffix if suffix.lower() in format.suffixes else format.suffixes[0]
