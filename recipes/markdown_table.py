"""The Markdown tables that recipes print."""


def table(header: list[str], rows: dict[str, list[str]]) -> str:
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *([label, *cells] for label, cells in rows.items())]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
