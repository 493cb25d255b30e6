"""Figures of how much variance is explained."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from reporter.document.figures.canvas import BLUE, GREY, ORANGE, legend, listed_rows, panels, series_style, shorten

HATCHES = ["", "////", "....", "xxxx"]


def partition(result: dict[str, Any]) -> Figure:
    populations, levels = result["populations"], result["setup"]["levels"]
    labels = [each["label"] for each in populations] if len(populations) > 1 else [""]
    figure, (axes,) = listed_rows(1, labels, 0.28, 0.2 * (1 + len(levels) // 3) + 0.05, 0.3 if len(labels) < 5 else 0.2)
    r2 = np.array([each["r2"]["level1"]["estimate"] for each in populations])
    between = np.array([[icc["estimate"] for icc in each["model"]["icc"]] for each in populations]).T * (1 - r2)
    segments: list[tuple[str, Any, dict]] = [("Explained", np.maximum(r2, 0), {"color": BLUE})]
    for index, (level, values) in enumerate(zip(levels[1:], between, strict=True)):
        name = (
            f"Unexplained, between groups ({shorten(level['label'], 7)})"
            if len(levels) > 2
            else "Unexplained, between groups"
        )
        segments.append((name, values, {"color": ORANGE, "hatch": HATCHES[index % len(HATCHES)]}))
    segments.append(("Unexplained, within groups", 1 - r2 - between.sum(axis=0), {"color": "#f2f2f2"}))
    start = np.zeros(len(populations))
    for name, values, style in segments:
        axes.barh(range(len(values)), values, 0.7, start, label=name, edgecolor=GREY, linewidth=0.4, **style)
        start = start + values
    axes.set_xlim(0, 1.002 * max(1, start.max()))
    axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
    figure.legend(loc="upper center", ncols=3 if len(levels) < 3 else 2, borderaxespad=0, handlelength=1.4)
    return figure


def curve(result: dict[str, Any]) -> Figure:
    populations, n = result["populations"], result["setup"]["levels"][1]["n"]
    figure, (axes,) = panels(1, 1.45, 0.6, 0.45)
    for index, each in enumerate(populations):
        axes.plot(each["curve"]["x"], np.array(each["curve"]["y"], float), **series_style(index, populations))
    largest = populations[0]["curve"]["x"][-1]
    if n != "inf":
        axes.axvline(n, color=GREY, linewidth=0.6)
    axes.set_xscale("log")
    ticks = [size for power in range(5) for step in (1, 2, 5) if (size := step * 10**power) <= largest + 1e-6]
    axes.set_xticks(ticks, [f"{size:,}" for size in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set(xlim=(1, largest), xlabel="Group size, n", ylabel="R₂²")
    legend(figure, axes, populations)
    return figure
