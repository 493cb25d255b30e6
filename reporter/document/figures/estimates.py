"""Figures of coefficients and residuals."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from reporter.document.figures.canvas import (
    GREY,
    SERIES,
    dots,
    legend,
    legend_label,
    listed_rows,
    panels,
    series_style,
    shorten,
)

MOST_PANELS = 4
MOST_EFFECTS = 6


def _slopes(result: dict[str, Any]) -> list[int]:
    return [index for index, column in enumerate(result["setup"]["columns"]) if column["name"] != "(Intercept)"]


def coefficients(result: dict[str, Any]) -> Figure:
    populations, columns = result["populations"], _slopes(result)
    labels = [result["setup"]["columns"][index]["label"] for index in columns]
    figure, (axes,) = listed_rows(1, labels, 0.45, row=0.2 + 0.06 * len(populations))
    table = [[each["model"]["coefficients"][index] for index in columns] for each in populations]
    spread = np.sqrt(np.mean([[(each["spread"] or 0) ** 2 for each in row] for row in table], axis=0))
    for number, row in enumerate(table):
        scaled = [
            each
            if each["estimate"] is None
            else {"estimate": each["estimate"] * sd, "ci": [end * sd for end in each["ci"]]}
            for each, sd in zip(row, spread, strict=True)
        ]
        places = np.arange(len(row)) + 0.7 * ((number + 0.5) / len(table) - 0.5)
        dots(
            axes,
            places.tolist(),
            scaled,
            number,
            label=legend_label(populations, number),
            ms=4 if len(row) < 30 else 2.5,
        )
    axes.axvline(0, color=GREY, linewidth=0.6)
    axes.set_xlabel("Difference in the outcome for one SD of the predictor")
    legend(figure, axes, populations)
    return figure


def coefficient_panels(result: dict[str, Any]) -> Figure:
    populations, columns = result["populations"], _slopes(result)[:MOST_PANELS]
    figure, all_axes = listed_rows(len(columns), [each["label"] for each in populations], 0.3, 0.4, row=0.18)
    for axes, index in zip(all_axes, columns, strict=True):
        values = [each["model"]["coefficients"][index] for each in populations]
        dots(axes, range(len(values)), values, markersize=4 if len(values) < 40 else 2.5)
        axes.axvline(0, color=GREY, linewidth=0.6)
        axes.set_title(shorten(result["setup"]["columns"][index]["label"], 34 / len(columns), 2))
    return figure


def diagnostics(result: dict[str, Any]) -> Figure:
    populations, setup = result["populations"], result["setup"]
    effects = setup["effects"][:MOST_EFFECTS]
    top = 0.45 if 1 < len(populations) <= len(SERIES) else 0.25
    columns = 2 if len(effects) == 2 else 3
    figure, (binned, *normal) = panels(2 + len(effects), 1.35, 0.4, 0.45, top, gap=0.45, columns=columns)
    for index, population in enumerate(populations):
        found, style = population["diagnostics"], series_style(index, populations)
        x, mean, spread = (np.array(found["residuals"][key], float) for key in ("x", "y", "spread"))
        binned.plot(x, mean, marker="o" if len(x) == 1 else None, **style)
        thin: dict[str, Any] = style | {"label": None, "linewidth": 0.5}
        binned.plot(x, np.stack([mean - spread, mean + spread], axis=1), **thin)
        for axes, points in zip(normal, [found["quantiles"], *found["effects"]], strict=False):
            axes.plot(points["x"], points["y"], **style)
    binned.axhline(0, color=GREY, linewidth=0.4)
    binned.set(title="Residuals by fitted value", xlabel="Fitted value")
    binned.locator_params(axis="x", nbins=3)
    names = [shorten(f"{setup['levels'][each['factor'] + 1]['label']}: {each['label']}", 13) for each in effects]
    for axes, name in zip(normal, ["Residuals", *names], strict=True):
        axes.axline((0, 0), slope=1, color=GREY, linewidth=0.4)
        axes.set(title=name, xlabel="Normal quantile")
    legend(figure, binned, populations)
    return figure
