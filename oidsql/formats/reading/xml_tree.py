"""XML files as trees, with entities refused."""

from __future__ import annotations

import importlib
from pathlib import Path
from types import ModuleType
from xml.etree import ElementTree

from defusedxml import DefusedXmlException

from oidsql.formats.reading.files import LARGEST_TEXT_FILE, Files, read_at_most
from oidsql.model.errors import OidsqlError


def _parser_for(content: bytes) -> ModuleType:
    """defusedxml takes three times as long, a tenth of a VOC evaluation, and nothing can be declared without a `!`."""
    return importlib.import_module("defusedxml.ElementTree") if b"!" in content else ElementTree


def parse_xml(files: Files, path: Path, largest: int = LARGEST_TEXT_FILE) -> ElementTree.Element:
    """The root. Tags are in lower case and without their namespace."""
    with files.open(path) as stream:
        content = read_at_most(stream, largest, path)
    try:
        root: ElementTree.Element = _parser_for(content).fromstring(
            content.decode() if files.encoding(path) else content
        )
    except DefusedXmlException:
        raise OidsqlError(f"{path} declares XML entities, which are not allowed. Write their values out.") from None
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise OidsqlError(
            f"{path} is not well-formed XML: {error}.\nCorrect it. If it is not UTF-8, name its --encoding."
        ) from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    return root
