"""A badge for a README: the watch's name and its state."""

from html import escape

CONTENT_TYPE = "image/svg+xml"
LONGEST_LABEL = 40

_GREY, _AMBER = "#656d76", "#9a6700"
_COLOURS = {
    "passing": "#1a7f37",
    "failing": "#cf222e",
    **dict.fromkeys(("stuck", "missed", "hollow", "regressed", "disabled"), _AMBER),
}


def draw(label: str, word: str) -> str:
    if len(label) > LONGEST_LABEL:
        label = label[: LONGEST_LABEL - 1] + "…"
    left, right = _width(label) + 12, _width(word) + 12
    label, width, colour = escape(label), left + right, _COLOURS.get(word, _GREY)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="20" role="img">'
        f"<title>{label}: {word}</title>"
        f'<rect width="{width}" height="20" rx="3" fill="{colour}"/>'
        f'<path d="M3 0H{left}V20H3a3 3 0 0 1-3-3V3a3 3 0 0 1 3-3" fill="#3d444d"/>'
        '<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11">'
        f'<text x="6" y="14" textLength="{left - 12}">{label}</text>'
        f'<text x="{left + 6}" y="14" textLength="{right - 12}">{word}</text></g></svg>'
    )


def _width(text: str) -> int:
    """Estimates the text's width in 11-pixel Verdana. `textLength` corrects the rest."""
    return round(sum(3.9 if c in "fijlrtI.- " else 10 if c in "mwMW" else 6.8 for c in text))
