"""IPTC's IIM records, and the Photoshop resources that hold them in a JPEG."""

import re
import struct
from collections.abc import Iterator

_RESOURCE = 0x0404
_CREDIT = {(1, 90), (2, 0), (2, 55), (2, 60), (2, 80), (2, 85), (2, 110), (2, 115), (2, 116)}
_TIMES = {55: 60, 62: 63}  # the dataset of the time that goes with each date
# The XMP property for each dataset of record 2, as in IPTC's Photo Metadata Standard.
_PROPERTIES = {
    5: "dc:title",
    10: "photoshop:Urgency",
    15: "photoshop:Category",
    20: "photoshop:SupplementalCategories",
    25: "dc:subject",
    40: "photoshop:Instructions",
    55: "photoshop:DateCreated",
    62: "xmp:CreateDate",
    65: "xmp:CreatorTool",
    80: "dc:creator",
    85: "photoshop:AuthorsPosition",
    90: "photoshop:City",
    92: "Iptc4xmpCore:Location",
    95: "photoshop:State",
    100: "Iptc4xmpCore:CountryCode",
    101: "photoshop:Country",
    103: "photoshop:TransmissionReference",
    105: "photoshop:Headline",
    110: "photoshop:Credit",
    115: "photoshop:Source",
    116: "dc:rights",
    120: "dc:description",
    122: "photoshop:CaptionWriter",
}


def photoshop_resources(segment: bytes) -> dict[int, bytes]:
    resources, at = {}, segment.find(b"8BIM")
    while segment[at : at + 4] == b"8BIM" and at + 12 <= len(segment):
        start = at + 10 + (segment[at + 6] + 2) // 2 * 2  # past the name and the length
        length = int.from_bytes(segment[start - 4 : start])
        resources[int.from_bytes(segment[at + 4 : at + 6])] = segment[start : start + length]
        at = start + length + length % 2
    return resources


def iptc_records(block: bytes | None) -> bytes | None:
    """From Photoshop's resources, or from the records themselves."""
    if not block or block[0] == 0x1C:
        return block or None
    return photoshop_resources(block).get(_RESOURCE) or None


def photoshop_segment(records: bytes) -> bytes:
    head = struct.pack(">4sH2xI", b"8BIM", _RESOURCE, len(records))
    return b"Photoshop 3.0\0" + head + records + b"\0" * (len(records) % 2)


def credit_of(records: bytes) -> bytes | None:
    """Dates, creator and copyright alone."""
    kept = [(key, value) for key, value in _datasets(records) if key in _CREDIT]
    if all(key <= (2, 0) for key, _ in kept):
        return None
    return b"".join(struct.pack(">3BH", 0x1C, *key, len(value)) + value for key, value in kept)


def as_xmp(records: bytes) -> tuple[dict[str, list[str]], list[str]]:
    """The values of each XMP property, and the names of the datasets that have none."""
    texts: dict[int, list[str]] = {}
    for (record, number), value in _datasets(records):
        if record == 2 and number and value:
            texts.setdefault(number, []).append(decoded_text(value))
    for day in texts.keys() & _TIMES.keys():
        time = texts.pop(_TIMES[day], [""])[0]
        date = re.sub(r"(\d{4})(\d\d)(\d\d)", r"\1-\2-\3", texts[day][0])
        time = re.sub(r"([+-]\d\d)", r"\1:", re.sub(r"^(\d\d)(\d\d)(\d\d)", r"T\1:\2:\3", time))
        texts[day] = [date + time]
    properties = {_PROPERTIES[number]: texts[number] for number in texts if number in _PROPERTIES}
    return properties, [f"IPTC field 2:{number}" for number in texts if number not in _PROPERTIES]


def decoded_text(text: bytes) -> str:
    """Files seldom say which of the two encodings they use."""
    try:
        return text.decode()
    except UnicodeError:
        return text.decode("cp1252", "replace")


def _datasets(records: bytes) -> Iterator[tuple[tuple[int, int], bytes]]:
    """Up to the first that has an extended length, which only binary data needs."""
    at = 0
    while at + 5 <= len(records) and records[at] == 0x1C and records[at + 3] < 128:
        end = at + 5 + int.from_bytes(records[at + 3 : at + 5])
        yield (records[at + 1], records[at + 2]), records[at + 5 : end]
        at = end
