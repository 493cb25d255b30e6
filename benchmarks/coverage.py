"""How often the intervals cover the truth, and how often the right driver is named.

    python -m benchmarks.coverage [RUNS] [PROCESSES]

Two populations follow y = β·x + u + e, with groups of 10 to 30 rows and n = 20. They are identical, or the second has
three times the β, nine times the V(X), or a ninth of the V(u). Shared groups have the same u and the same group part of
x in both. Skewed errors are χ² with 4 degrees of freedom, standardised, at both levels. The truth is derived below,
without the product. One more setting, with a quarter of the runs, adds twelve idle predictors, half of them of groups.
"""

import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from itertools import permutations, product

import numpy as np
from threadpoolctl import threadpool_limits

from reporter.comparison import implied_r2
from reporter.comparison.compare import statistics
from reporter.comparison.intervals import expanded_percentile
from reporter.design import make_design
from reporter.findings.drivers import beyond_chance, far_apart, judge
from reporter.options import Options
from reporter.pipeline.fitting import Plan, Study
from reporter.pipeline.labels import Labels
from reporter.pipeline.replicates import Bootstrap
from reporter.pipeline.setup import layout
from reporter.pipeline.slopes import slope_tests
from reporter.result import COMPONENTS, Estimate, LevelComparison

N, BETWEEN_X, TAU2 = 20, 0.3, 0.2
BASE = (0.4, 1.0, 1.0)  # β, and the factors on V(X) and V(u)
SCENARIOS = {"identical": BASE, "beta": (1.2, 1, 1), "var_x": (0.4, 9, 1), "var_u": (0.4, 1, 1 / 9)}
INTERVALS = {"centred (the product's)": True, "not centred": False}
NAMES = ("difference", *COMPONENTS, "remainder")


def true_r2(beta, var_x, var_u, n):
    explained = beta**2 * var_x * (BETWEEN_X + (1 - BETWEEN_X) / n)
    return explained / (explained + var_u * (TAU2 + (1 - TAU2) / n))


def truth(second, n):
    """Both R²s, then the difference, its three Shapley values and the remainder."""
    parts = np.zeros(3)
    for order in permutations(range(3)):
        mixture = list(BASE)
        for component in order:
            before = true_r2(*mixture, n)
            mixture[component] = second[component]
            parts[component] += (true_r2(*mixture, n) - before) / 6
    return [true_r2(*BASE, n), true_r2(*second, n), parts.sum(), *parts, 0]


def simulate(rng, groups, skewed, shared, idle, second):
    def error(count):
        return (rng.chisquare(4, count) - 4) / 8**0.5 if skewed else rng.standard_normal(count)

    columns, level2 = [], None
    for index, (beta, var_x, var_u) in enumerate((BASE, second)):
        level2 = level2 if shared and index else (rng.standard_normal(groups), error(groups))
        group = np.repeat(np.arange(groups), rng.integers(10, 31, groups))
        x = var_x**0.5 * (BETWEEN_X**0.5 * level2[0][group] + (1 - BETWEEN_X) ** 0.5 * rng.standard_normal(len(group)))
        y = beta * x + var_u**0.5 * (TAU2**0.5 * level2[1][group] + (1 - TAU2) ** 0.5 * error(len(group)))
        unrelated = [rng.standard_normal(len(x)) if k % 2 else rng.standard_normal(groups)[group] for k in range(idle)]
        columns.append([y, x, group + (not shared) * index * groups, np.full(len(x), index), *unrelated])
    names = ("y", "x", "g", "population", *(f"z{k}" for k in range(idle)))
    return dict(zip(names, np.concatenate(columns, axis=1), strict=True))


def one_cell(cell):
    """By interval and level: the coverage of each statistic, then the share of runs with the right drivers."""
    runs, groups, skewed, shared, idle, scenario = cell
    rng = np.random.default_rng([groups, skewed, shared, list(SCENARIOS).index(scenario)])
    tallies = defaultdict(list)
    formula = " + ".join(["y ~ x", *(f"z{k}" for k in range(idle)), "(1 | g)"])
    with threadpool_limits(1):
        for run in range(runs):
            options = Options(formula=formula, by="population", n=N, seed=run)
            design = make_design(simulate(rng, groups, skewed, shared, idle, SCENARIOS[scenario]), options)
            study = Study(design, Plan(design))
            bootstrap = Bootstrap(study, 2)
            a, b = (bootstrap.side(member).imputations[0] for member in study.members)
            table = statistics(a, b, layout(study, Labels(design)))
            tests = [list(each.values()) for each in slope_tests(study, Labels(design))]
            for index, level in enumerate(study.levels):
                r2 = [each.r2[:, index, 0] for each in (a, b)]
                f = [implied_r2(each.components(level), level.n) for each in (a, b)]
                draws = np.stack([*r2, *(table[level.key, name] for name in NAMES), r2[0] - f[0], r2[1] - f[1]], axis=1)
                target = np.array(truth(SCENARIOS[scenario], level.n))
                for name, centred in INTERVALS.items():
                    bounds, p = expanded_percentile(draws[1:], groups, draws[0] if centred else None)
                    estimates = [Estimate(*each) for each in zip(draws[0], map(tuple, bounds), p, strict=True)]
                    far = [
                        k for k in (0, 1) if far_apart(r2[k][0], f[k][0]) and beyond_chance(estimates[7 + k], tests[k])
                    ]
                    drivers = judge(LevelComparison(*estimates[2:7], {}, {}), far).components
                    right = drivers == ([] if scenario == "identical" else [scenario])
                    tallies[name, level.number].append(
                        [*((bounds[:7, 0] <= target) & (target <= bounds[:7, 1])), right]
                    )
    return {key: 100 * np.mean(values, axis=0) for key, values in tallies.items()}


def main(runs=1000, processes=2):
    settings = [*product((15, 30, 100), (False, True), (False, True), [0]), (60, False, False, 12)]
    cells = [
        (runs // 4 if setting[3] else runs, *setting, scenario) for setting in settings[::-1] for scenario in SCENARIOS
    ]
    with ProcessPoolExecutor(processes) as pool:
        results = {cell[1:]: result for cell, result in zip(cells, pool.map(one_cell, cells), strict=True)}
    for interval, level in product(INTERVALS, (1, 2)):
        print(f"\n{interval}, level {level}, {runs:,} runs a cell (%)\n")
        print("| Groups | Errors | Sampling | R² | Difference | β | V(X) | V(u) | Range | False driver ", end="")
        print("| β alone | V(X) alone | V(u) alone |\n" + "|---" * 13 + "|")
        for setting in settings:
            groups, skewed, shared, idle = setting
            rows = np.array([results[*setting, scenario][interval, level] for scenario in SCENARIOS])
            labels = [
                f"{groups}{', idle' * bool(idle)}",
                "skewed" if skewed else "normal",
                "shared" if shared else "separate",
            ]
            coverage = [f"{figure:.1f}" for figure in (rows[:, :2].mean(), *rows[:, 2:6].mean(axis=0))]
            drivers = [f"{figure:.1f}" for figure in (100 - rows[0, 7], *rows[1:, 7])]
            print(
                "|", " | ".join([*labels, *coverage, f"{rows[:, :6].min():.0f}–{rows[:, :6].max():.0f}", *drivers]), "|"
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
