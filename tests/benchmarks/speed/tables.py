"""Turns figures, kept by case and name, into Markdown."""

from tests.benchmarks.speed.cases import MILLIONS, USUAL

_MB = 1e6
_JOBS = ("import", "fit", "approve", "verify", "back up", "export", "lot report", "report", "model record")
_STALLS = tuple(f"stall: {name}" for name in _JOBS)
_FITS, _DETECTORS = ("scikit-learn", "SciPy"), ("KNN", "Isolation Forest")
# Work, groups, cases, how the figures' names begin (the worst counts), peers (the faster counts), must reach, aim for.
# With peers, the targets are shares of the peer's time.
_TARGETS = (
    ("`qa.fit`, Gaussian", "fit", ("history",), "qa.fit", _FITS, 1 / 2, 1 / 3),
    ("One unit through `model.flags`", "flags", ("medium",), "model.flags", _DETECTORS, 1 / 2, 1 / 5),
    ("Enter to verdict painted, 99%", "station", MILLIONS, "verdict, 99%", (), 0.05, 0.016),
    ("Launch to first paint", "launch", ("small",), "launch", ("bare window",), 2, 1.3),
    ("Open to a usable Station", "open", MILLIONS, "window: open", (), 1, 0.3),
    ("`import` of a CSV", "import", ("history",), "cli: import", ("polars.read_csv",), 10, 5),
    ("`inspect` of one unit", "inspect", MILLIONS, "cli: inspect one", (), 1, 0.5),
    ("`inspect --file` of a tenth as many", "inspect-file", MILLIONS, "cli: inspect a file", (), 10, 3),
    ("Sort, filter, search, select all", "units", MILLIONS, "window: table: ", (), 0.25, 0.1),
    ("First draw of a plot", "plots", MILLIONS, "window: draw: ", (), 0.2, 0.1),
    ("Pan, or drag of epsilon", "plots", MILLIONS, "window: frame: ", (), 0.033, 0.016),
    ("Longest stall", "jobs import-dialog", USUAL, _STALLS, (), 0.15, 0.05),
    ("Peak memory", "", MILLIONS, "memory of ", (), 1200 * _MB, 600 * _MB),
)


def print_all(figures, cases):
    _table("Targets", ["Work", "Measured", "Peer", "Must reach", "Aim for", "Met"], _targets(figures, cases))
    titles = [cases[name].title for name in USUAL]
    _table("Every feature", ["Feature", "Through", *titles], _features(figures))
    _table("Longest stall of the window", ["During", *titles], _by_case(figures, "stall: "))
    _table("Peak memory", ["Process", *titles], _by_case(figures, "memory of "))
    _table("Growth at ten times the units", ["Command", "Of", "Time", "Memory", "At most 12x"], _growth(figures))
    _table(f"Over {cases['small'].scaled(20_000):,} entries", ["Station", "Early", "Late", "Flat"], _flatness(figures))


def _targets(figures, cases):
    for work, groups, names, start, peers, must, aim in _TARGETS:
        for case in names:
            title = work if work.startswith("Launch") else f"{work}, {cases[case].title}"
            limits = [_times(each) if peers else _text(each) for each in (must, aim)]
            ours = {name: each for (at, name), each in figures.items() if at == case and name.startswith(start)}
            ours |= {group: each for group in groups.split() if (each := figures.get((case, f"group {group}")))}
            if not ours:
                continue
            worst = max(ours, key=lambda name: float("inf") if isinstance(ours[name], str) else ours[name])
            figure, peer = ours[worst], ""
            measured = _text(figure) + f" ({worst.removeprefix('window: ').partition(': ')[2] or worst})" * (
                len(ours) > 1
            )
            if isinstance(figure, str):
                yield title, measured, "", *limits, "**no**"
                continue
            if peers:
                peer = ", ".join(f"{name} {_text(figures[case, name])}" for name in peers)
                figure /= min(figures[case, name] for name in peers)
                measured += f": {_times(figure)}"
            yield title, measured, peer, *limits, "aim" if figure <= aim else "yes" if figure <= must else "**no**"


def _features(figures):
    rows = [(name, via, *cells) for via in ("window", "cli", "api") for name, *cells in _by_case(figures, f"{via}: ")]
    return sorted(rows, key=lambda row: row[0])


def _by_case(figures, start):
    for name in dict.fromkeys(name for case, name in figures if name.startswith(start) and case in USUAL):
        yield name.removeprefix(start), *(_text(figures.get((case, name), "")) for case in USUAL)


def _growth(figures):
    for case, name in figures:
        if case in MILLIONS and name.startswith("cli: ") and (f"{case}-tenth", name) in figures:
            pairs = [
                [figures.get((at, of), "") for at in (f"{case}-tenth", case)] for of in (name, f"memory of {name}")
            ]
            cells = [" to ".join(_text(each) or "?" for each in pair) for pair in pairs]
            if any(isinstance(each, str) for pair in pairs for each in pair):
                yield name[5:], case, *cells, "unknown"
            else:
                ratios = [large / small for small, large in pairs]
                cells = [f"{cell}: {ratio:.1f}x" for cell, ratio in zip(cells, ratios, strict=True)]
                yield name[5:], case, *cells, "yes" if max(ratios) <= 12 else "**no**"


def _flatness(figures):
    for title, name, most in (("Median time to the verdict", "latency", 1.2), ("Memory", "resident", 1.05)):
        if late := figures.get(("small", f"late {name}")):
            early = figures["small", f"early {name}"]
            yield title, _text(early), _text(late), "yes" if late <= most * early else "**no**"
    if ("small", "late pace") in figures:  # shows whether the machine itself changed its speed
        yield "A fixed piece of work", *(_text(figures["small", f"{when} pace"]) for when in ("early", "late")), ""


def _text(figure):
    """Format a figure. Byte counts are told from seconds by their size."""
    if isinstance(figure, str):
        return figure.partition(":")[0]
    if figure > _MB:
        return f"{figure / _MB:,.0f} MB"
    return f"{figure:.3g} s" if figure >= 0.9995 else f"{1000 * figure:.3g} ms"


def _times(share):
    return f"{1 / share:.3g}x as fast" if share < 1 else f"{share:.3g}x as long"


def _table(title, heads, rows):
    if rows := list(rows):
        print(f"### {title}\n", *(f"| {' | '.join(row)} |" for row in (heads, ["---"] * len(heads), *rows)), sep="\n")
        print()
