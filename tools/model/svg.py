"""Just enough SVG for the pictures: one file, with no script, font or image from elsewhere."""

from html import escape

FONT_SIZE = 13
CHARACTER = 7.9  # No common monospaced font is wider at this size.
LINE = 17
INK, MUTED, RULE, ALARM = "#1f2328", "#57606a", "#d0d7de", "#b3261e"

FONTS = "DejaVu Sans Mono, Menlo, Consolas, monospace"


def element(tag: str, content: str = "", **attributes: str | float) -> str:
    """`content` is markup. An underscore in an attribute's name stands for a hyphen."""
    pairs = "".join(
        f' {name.replace("_", "-")}="{escape(v) if isinstance(v, str) else f"{round(v, 1):g}"}"'
        for name, v in attributes.items()
    )
    return f"<{tag}{pairs}>{content}</{tag}>" if content else f"<{tag}{pairs}/>"


def text(x: float, y: float, words: str, **attributes: str | float) -> str:
    """SVG drops leading spaces, so they become an offset."""
    indent = len(words) - len(words.lstrip(" "))
    printable = "".join(c if c.isprintable() else "?" for c in words[indent:])
    return element("text", escape(printable), x=x + indent * CHARACTER, y=y, **attributes)


def document(title: str, width: float, height: float, parts: list[str]) -> str:
    """The white ground keeps it legible on a dark page."""
    ground = element("rect", width=width, height=height, fill="#ffffff")
    body = "\n".join(["", element("title", escape(title)), ground, *parts, ""])
    root = element(
        "svg",
        body,
        xmlns="http://www.w3.org/2000/svg",
        width=round(width),
        height=round(height),
        viewBox=f"0 0 {round(width)} {round(height)}",
        font_family=FONTS,
        font_size=FONT_SIZE,
        fill=INK,
    )
    return f"{root}\n"
