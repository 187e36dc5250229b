"""XMP, as a tree whose properties can be found, changed and added."""

import re
from contextlib import suppress
from typing import Any
from xml.dom import expatbuilder
from xml.parsers.expat import ExpatError

Node = Any  # a property is written as an attribute or as an element

# A packet may choose other prefixes for these namespaces.
_NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "xmpRights": "http://ns.adobe.com/xap/1.0/rights/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "stArea": "http://ns.adobe.com/xmp/sType/Area#",
    "stDim": "http://ns.adobe.com/xap/1.0/sType/Dimensions#",
    "MP": "http://ns.microsoft.com/photo/1.2/",
    "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
    "GPano": "http://ns.google.com/photos/1.0/panorama/",
}
_PREFIXES = {namespace: prefix for prefix, namespace in _NAMESPACES.items()}
_ARRAYS = {"dc:creator": "Seq", "dc:subject": "Bag", "photoshop:SupplementalCategories": "Bag"}
_ARRAYS |= dict.fromkeys(("dc:title", "dc:description", "dc:rights", "exif:UserComment"), "Alt")
_EMPTY = '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{rdf}"/></x:xmpmeta>'
_WRAPPED = '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>{}<?xpacket end="w"?>'
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
DEEPEST = 100


def parse_xml(text: bytes) -> Node:
    """Its root. Undeclared prefixes are common, so namespaces are not checked."""
    if b"<!DOCTYPE" in text:
        raise ValueError("it could define entities")
    try:
        root: Node = expatbuilder.parseString(text, namespaces=False).documentElement
    except (ExpatError, LookupError) as error:
        raise ValueError(error) from error
    level = [root]
    for _ in range(DEEPEST):
        if not (level := [child for node in level for child in node.childNodes]):
            return root
    raise ValueError("it is nested too deeply")


def value_of(node: Node) -> str:
    return "".join(child.nodeValue or "" for child in node.childNodes)


def set_value(node: Node, value: str) -> None:
    node.firstChild.data = value
    if node.nodeType == node.ATTRIBUTE_NODE:
        node.value = value


def remove(node: Node) -> None:
    if node.nodeType == node.ATTRIBUTE_NODE:
        with suppress(KeyError):  # it is gone by then, but minidom's second index ignores prefixes
            node.ownerElement.removeAttributeNode(node)
    else:
        node.parentNode.removeChild(node)


class Packet:
    """Raises ValueError if it is not XML."""

    def __init__(self, text: bytes | None) -> None:
        text = (text or b"").partition(b"<?xpacket end")[0].strip(b"\0 \t\r\n")
        self._root = parse_xml(text or _EMPTY.format_map(_NAMESPACES).encode())
        self._prefixes = {
            node.nodeName.removeprefix("xmlns:"): _PREFIXES[node.value]
            for node in self._nodes(self._root)
            if node.nodeName.startswith("xmlns:") and node.value in _PREFIXES
        }

    def name(self, node: Node) -> str:
        """With the usual prefix of its namespace."""
        prefix, colon, rest = node.nodeName.partition(":")
        return self._prefixes.get(prefix, prefix) + colon + rest

    def find(self, pattern: str, within: Node = None) -> list[Node]:
        """The properties and fields whose whole names match."""
        matches = re.compile(pattern).fullmatch
        return [node for node in self._nodes(within or self._root) if matches(self.name(node))]

    def remove(self, pattern: str) -> list[str]:
        """Returns the names that were there."""
        for node in (found := self.find(pattern)):
            remove(node)
        return list(map(self.name, found))

    def only(self, pattern: str) -> "Packet":
        """Moves the properties that match to a new packet, with nothing that lay around them."""
        packet = Packet(None)
        packet._prefixes |= self._prefixes
        declared = {node.nodeName[6:]: node.value for node in self.find("xmlns:.*")}
        for description in self.find("rdf:Description"):
            if self.name(description.parentNode) != "rdf:RDF":
                continue
            for node in (*description.attributes.values(), *description.childNodes):
                if re.fullmatch(pattern, self.name(node)):
                    used = {part.nodeName.partition(":")[0] for part in self._nodes(node)}
                    holder = packet._description({p: declared[p] for p in used & declared.keys()})
                    if node.nodeType == node.ATTRIBUTE_NODE:
                        holder.setAttribute(node.nodeName, node.value)
                    else:
                        holder.appendChild(node)
        return packet

    def add(self, name: str, values: list[str]) -> bool:
        """Unless the property is there already. Returns whether it now holds these values."""
        values = [_NOT_IN_XML.sub("", value) for value in values]
        if found := self.find(name):
            held = " ".join(value_of(node) for node in self._nodes(found[0]))
            # IPTC cuts long values short, and spells a date's time in its own way.
            return all(value[: 10 if "Date" in name else None] in held for value in values)
        if not self.find("rdf:RDF"):
            return False
        holder = self._description({p: _NAMESPACES[p] for p in ("rdf", name.partition(":")[0])})
        document, kind = holder.ownerDocument, _ARRAYS.get(name)
        node = holder.appendChild(document.createElement(name))
        if not kind:
            node.appendChild(document.createTextNode("; ".join(values)))
            return True
        array = node.appendChild(document.createElement(f"rdf:{kind}"))
        for value in ["; ".join(values)] if kind == "Alt" else values:
            item = array.appendChild(document.createElement("rdf:li"))
            item.appendChild(document.createTextNode(value))
            if kind == "Alt":
                item.setAttribute("xml:lang", "x-default")
        return True

    def encoded(self) -> bytes | None:
        """None if it says nothing."""
        if not self.find("(?!(?:x|rdf|xmlns):).*:.*"):
            return None
        return _WRAPPED.format(self._root.toxml()).encode()

    def _description(self, namespaces: dict[str, str]) -> Node:
        """A new one, of the same resource as the others."""
        rdf, about = self.find("rdf:RDF")[0], self.find("rdf:about")
        description = rdf.appendChild(rdf.ownerDocument.createElement("rdf:Description"))
        description.setAttribute("rdf:about", value_of(about[0]) if about else "")
        for prefix, namespace in sorted(namespaces.items()):
            description.setAttribute(f"xmlns:{prefix}", namespace)
        return description

    @staticmethod
    def _nodes(top: Node) -> list[Node]:
        if top.nodeType == top.ATTRIBUTE_NODE:
            return [top]
        elements = [top, *top.getElementsByTagName("*")]
        return [node for element in elements for node in (element, *element.attributes.values())]
