"""PNG's framing, for the little that libvips does not do with it."""

import struct
import zlib

SIGNATURE = b"\x89PNG\r\n\x1a\n"
HEADER_END = 33  # of the signature and IHDR
LONGEST_TEXT = 1 << 20


def chunk(name: bytes, body: bytes) -> bytes:
    checksum = zlib.crc32(body, zlib.crc32(name))
    return b"".join((struct.pack(">I", len(body)), name, body, struct.pack(">I", checksum)))


def text_chunks(text: dict[str, str]) -> bytes:
    """As iTXt, which is UTF-8. libvips would put UTF-8 in chunks that are read as Latin-1."""
    return b"".join(
        chunk(b"iTXt", keyword.encode("latin-1") + b"\0" * 5 + value.encode())
        for keyword, value in text.items()
    )


def read_text(name: bytes, body: bytes) -> tuple[str, str]:
    """The keyword and value of a tEXt, zTXt or iTXt chunk. A long value is cut."""
    keyword, _, value = body.partition(b"\0")
    packed = name == b"zTXt" or (name == b"iTXt" and value[:1] == b"\1")
    value = value[2:].split(b"\0", 2)[-1] if name == b"iTXt" else value[name == b"zTXt" :]
    value = zlib.decompressobj().decompress(value, LONGEST_TEXT) if packed else value[:LONGEST_TEXT]
    return keyword.decode("latin-1"), value.decode(
        "utf-8" if name == b"iTXt" else "latin-1", "replace"
    )
