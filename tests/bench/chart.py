"""Draws the ratios as an SVG chart. A bar runs from the target to the result on a logarithmic
scale, so to the right is better for every ratio."""

import math
from html import escape

from figures import Result, Target, number_text

WIDTH, TOP, ROW = 820, 84, 26
TARGET_X, DOUBLING, MAX_DOUBLINGS = 580, 70, 3
MET, MISSED, INK, FAINT, RULE = "#1f77b4", "#d9622b", "#1f2328", "#656d76", "#dfe3e8"


def text(x: float, y: float, words: str, anchor: str = "start", fill: str = INK) -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}" fill="{fill}">{escape(words)}</text>'


def scale(bottom: float) -> list[str]:
    parts = []
    for step in range(-MAX_DOUBLINGS, MAX_DOUBLINGS + 1):
        x = TARGET_X + step * DOUBLING
        label = f"{2 ** abs(step)}\N{MULTIPLICATION SIGN}" if step else "target"
        parts.append(f'<path d="M{x} {TOP}V{bottom:g}" stroke="{RULE if step else INK}"/>')
        parts.append(text(x, TOP - 8, label, "middle", FAINT))
    reach = (MAX_DOUBLINGS + 1) * DOUBLING / 2
    parts.append(text(TARGET_X - reach, bottom + 18, "short of the target", "middle", MISSED))
    parts.append(text(TARGET_X + reach, bottom + 18, "better than the target", "middle", MET))
    return parts


def row(result: Result, target: Target, top: float) -> list[str]:
    doublings = math.log2(result.value / target.limit) * (1 if target.is_floor else -1)
    length = max(2.0, min(abs(doublings), MAX_DOUBLINGS + 0.2) * DOUBLING)
    is_met = target.is_met(result.value)
    sign = "\N{GREATER-THAN OR EQUAL TO}" if target.is_floor else "\N{LESS-THAN OR EQUAL TO}"
    return [
        text(16, top + 18, result.figure.key),
        text(260, top + 18, number_text(result.value), "end"),
        text(280, top + 18, f"{sign} {target.limit:g}", fill=FAINT),
        f'<rect x="{TARGET_X - (0 if is_met else length):.1f}" y="{top + 6:g}" '
        f'width="{length:.1f}" height="14" fill="{MET if is_met else MISSED}"/>',
    ]


def draw(results: list[Result], caption: str) -> str:
    rows = [(result, result.figure.target) for result in results if result.figure.target]
    bottom = TOP + ROW * len(rows)
    title = "entdef's ratios against their targets"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 32}" '
        f'width="{WIDTH}" height="{bottom + 32}" font-family="sans-serif" font-size="13">',
        f"<title>{title}</title>",
        '<rect width="100%" height="100%" fill="#fff"/>',
        f'<g font-size="16" font-weight="bold">{text(16, 26, title)}</g>',
        text(16, 46, caption, fill=FAINT),
        text(260, TOP - 8, "result", "end", FAINT),
        text(280, TOP - 8, "target", fill=FAINT),
        *scale(bottom),
    ]
    for index, (result, target) in enumerate(rows):
        parts += row(result, target, TOP + index * ROW)
    return "\n".join([*parts, "</svg>", ""])
