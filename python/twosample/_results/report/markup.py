"""HTML as a tree, in which text can never become markup."""

import re
from xml.etree.ElementTree import Element, tostring

type Child = Element | str | None


def tag(name: str, *children: Child, look: str = "", **attributes: str | float) -> Element:
    """An element. `look` lists its classes, without their prefix. `None` is no child."""
    element = Element(name)
    if look:
        element.set("class", " ".join(f"ts-{word}" for word in look.split()))
    for key, value in attributes.items():
        element.set(key.replace("_", "-"), value if isinstance(value, str) else number(value))
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif child and len(element):
            element[-1].tail = (element[-1].tail or "") + child
        elif child:
            element.text = (element.text or "") + child
    return element


def number(value: float) -> str:
    return f"{round(value, 2):g}"


def serialise(element: Element) -> str:
    """An attribute may hold a "<", but a reader of the source should not have to know that."""
    html = tostring(element, encoding="unicode", method="html")
    return re.sub(r"<([^>]*)>", lambda match: f"<{match[1].replace('<', '&lt;')}>", html)
