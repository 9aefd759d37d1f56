"""The speed-up over NCCL by size, as SVG. It has no background, and its colours read on light and dark pages."""

import math

from parts import RACE_RANKS
from races import Results
from saved_runs import GIB, KIB, MIB, size_text
from targets import COLLECTIVES, plain_call, powers_of_two

INK = "#777e88"
# Dashes tell the lines apart without colour.
STYLES = {2: ("#d9730d", "2 3"), 3: ("#b866d0", "8 3 2 3"), 4: ("#1f9e7a", "6 3"), 8: ("#3b82f6", "none")}
WIDTH, HEIGHT, PANEL, GAP, LEFT, TOP, BOTTOM = 900, 580, 262, 26, 42, 62, 280
COLUMNS, ROW_PITCH = 3, 270
SIZES = powers_of_two(8, GIB)


def text(x: float, y: float, words: str, anchor: str = "middle", more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"{more}>{words}</text>'


def line(points: list[tuple[float, float]], style: str) -> str:
    return f'<polyline points="{" ".join(f"{x:.1f},{y:.1f}" for x, y in points)}" fill="none" {style}/>'


def series_style(ranks: int) -> str:
    return f'stroke="{STYLES[ranks][0]}" stroke-dasharray="{STYLES[ranks][1]}" stroke-width="2" stroke-linejoin="round"'


def speed_up_plot(results: Results) -> str | None:
    series = {
        (collective, ranks): [
            (size, race.speed_up) for size in SIZES if (race := results.race(plain_call(collective, ranks, size)))
        ]
        for collective in COLLECTIVES
        for ranks in sorted(RACE_RANKS)
    }
    ratios = [ratio for points in series.values() for _, ratio in points]
    if not ratios:
        return None
    lowest, highest = math.log2(min(*ratios, 1) / 1.1), math.log2(max(*ratios, 2) * 1.1)

    def y_of(ratio: float) -> float:
        return BOTTOM - (math.log2(ratio) - lowest) / (highest - lowest) * (BOTTOM - TOP)

    ticks = [tick for tick in (0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 16, 32) if TOP <= y_of(tick) <= BOTTOM]
    title = f"Speed-up over NCCL, {'with the ranks on one GPU' if results.shares_gpu else 'with a GPU for each rank'}"
    shapes = [f"<title>{title}</title>", text(0, 16, title, "start", ' font-size="15" font-weight="bold"')]
    shown = sorted({ranks for (_, ranks), points in series.items() if points})
    for place, ranks in enumerate(shown):
        x = WIDTH - 96 * (len(shown) - place)
        shapes += [line([(x, 12), (x + 30, 12)], series_style(ranks)), text(x + 36, 16, f"{ranks} ranks", "start")]

    for place, collective in enumerate(COLLECTIVES):
        row, column = divmod(place, COLUMNS)
        left = LEFT + column * (PANEL + GAP)
        shapes.append(f'<g transform="translate(0 {row * ROW_PITCH})">')
        shapes += [text(LEFT - 8, y_of(tick) + 4, f"{tick:g}x", "end") for tick in ticks if column == 0]
        x_of = {size: left + index * PANEL / (len(SIZES) - 1) for index, size in enumerate(SIZES)}
        shapes.append(text(left, TOP - 12, collective, "start", ' font-weight="bold"'))
        for tick in ticks:
            style = f'stroke="{INK}" stroke-opacity="{1 if tick == 1 else 0.25}"'
            shapes.append(line([(left, y_of(tick)), (left + PANEL, y_of(tick))], style))
        for size, anchor in ((8, "start"), (KIB, "middle"), (MIB, "middle"), (GIB, "end")):
            shapes.append(line([(x_of[size], BOTTOM), (x_of[size], BOTTOM + 5)], f'stroke="{INK}"'))
            shapes.append(text(x_of[size], BOTTOM + 19, size_text(size), anchor))
        for ranks in shown:
            shapes.append(
                line([(x_of[size], y_of(ratio)) for size, ratio in series[collective, ranks]], series_style(ranks))
            )
        shapes.append("</g>")
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}" height="{HEIGHT}"'
    return "\n".join([f'{head} font-family="sans-serif" font-size="13" fill="{INK}">', *shapes, "</svg>\n"])
