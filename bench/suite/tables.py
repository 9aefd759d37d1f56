"""Markdown tables, and the times in them."""


def table(header: str, alignment: str, rows: list[list[str]]) -> str:
    rules = "|".join("--:" if side == "r" else "---" for side in alignment)
    return "\n".join([f"| {header} |", f"|{rules}|", *(f"| {' | '.join(row)} |" for row in rows)])


def microseconds(value: float | None) -> str:
    return "" if value is None else f"{value:.{2 if value < 10 else 1 if value < 1000 else 0}f}"
