"""A comparison as a LaTeX table, which needs no package."""

from bandtrack_host.evaluation.tables import Section, shown_columns, summary_rows

_ESCAPES = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "-": "-{}"}
    # After the \\ that ends a row, these would be read as its options.
    | {"[": "{[}", "]": "{]}", "*": "{*}", "\n": " ", "\r": " "}
)


def latex_table(section: Section) -> str:
    """The trackers that have scores. Each value that is the best as printed is in bold."""
    rows = [row for row in summary_rows(section) if row["auc"] is not None]
    cells = [[row["tracker"].translate(_ESCAPES)] for row in rows]
    headings = ["Tracker"]
    for key, (heading, digits, best) in shown_columns(section.comparison).items():
        values = [None if row[key] is None else round(row[key], digits) for row in rows]
        known = [value for value in values if value is not None]
        if not known:
            continue
        headings.append(heading)
        for line, value in zip(cells, values, strict=True):
            text = "--" if value is None else f"{value:.{digits}f}"
            line.append(rf"\textbf{{{text}}}" if value == best(known) and known[1:] else text)
    head, *body = (" & ".join(line) + r" \\" for line in (headings, *cells))
    start = rf"\begin{{tabular}}{{l{'r' * (len(headings) - 1)}}}"
    return "\n".join([start, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}", ""])
