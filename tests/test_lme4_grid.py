"""Seeded models against live lme4: the same design matrices, and a likelihood that is never lower."""

import numpy as np
import pytest

import reporter
from tests.catalogue import schools

FIXED = [
    "x",
    "1",
    "x + w + f",
    "x * f",
    "(x + z + w)^2",
    "within(x) + between(x) + b",
    "0 + f + x",
    "f / x",
    "poly(x, 3) + log(p)",
    "scale(x) * center(z) - scale(x):center(z)",
    'relevel(f, ref = "Zug") + I(x^2) + x',
    "factor(k):x + sqrt(p) + exp(z / 2)",
    'f:b + I(x > 0) + I(k - 2 * z / p) + between(I(f == "Bern"), g)',
    "x + z + I(x + z) + w - 1",
    "x:z + f * b + poly(w, 2, raw = TRUE) + log(p, 2)",
]
TWO_LEVEL = ["(1 | g)", "(x | g)", "(x || g)", "(1 | g)", "(x + z | g)", "(0 + x | g)", "(b | g)", "(1 | g:c)"]
DEEPER = [
    "(1 | g/c)",
    "(1 | g) + (1 | h)",
    "(x | g/c)",
    "(x | g) + (1 | h)",
    "(1 | d/g/c)",
    "(1 | g) + (x | h)",
    "(1 | d) + (x | g)",
    "(1 | g/c) + (1 | h)",
    "(x | d) + (z || g) + (1 | g:c)",
    "(x || g) + (z | h)",
]


def case(seed, random_parts):
    rng = np.random.default_rng([seed, len(random_parts)])
    deep = random_parts is DEEPER
    data = schools(
        seed,
        groups=int(rng.choice([24, 40] if deep else [8, 15, 40, 120])),
        sizes=[(8, 8), (4, 30), (1, 14)][rng.integers(3)],
        tau=rng.choice([0, 0.15, 0.6, 4]),
        slope_sd=rng.choice([0, 0.3, 1]),
    )
    fixed = FIXED[seed % len(FIXED)]
    fixed = fixed.replace("(x)", "(x, g)") if deep and "within" in fixed else fixed
    return data, f"y ~ {fixed} + {random_parts[seed // 2 % len(random_parts)]}", ("reml", "ml")[seed % 2]


CASES = [(seed, TWO_LEVEL) for seed in range(208)] + [(seed, DEEPER) for seed in range(70)]


@pytest.mark.parametrize(("seed", "random_parts"), CASES, ids=[f"{len(parts)}-{seed}" for seed, parts in CASES])
def test_against_lme4(shared_r, seed, random_parts):
    data, formula, method = case(seed, random_parts)
    analysis = reporter.analyze(data, formula, method=method, bootstrap=0, check="require")
    check = analysis.result["populations"][0]["crosscheck"]
    failed = [c for c in check["checks"] if c["theirs"] is None or abs(c["ours"] - c["theirs"]) > c["tolerance"]]
    assert check["verdict"] in ("agrees", "lme4_stopped_short"), (formula, analysis.result["crosscheck"], failed)
    assert all(c["ours"] >= c["theirs"] - 1e-6 for c in check["checks"] if c["quantity"] == "loglik")

    design = analysis._design
    model, theirs = design.model(design.formula), shared_r.call("model_matrix", model=2)
    ours = [model.fixed, *(block.columns for block in model.blocks)]
    for columns, values in zip(ours, [theirs["X"], *theirs["Z"]], strict=True):
        own = np.concatenate([design.sample(0).values(column) for column in columns])
        np.testing.assert_allclose(own, values, rtol=1e-9, atol=1e-11)


@pytest.mark.parametrize("random", ["(1 | g) + (1 | many)", "(x | g) + (z | many) + (1 | h)"])
def test_sparse_crossing_against_lme4(shared_r, random):
    """Many groups that seldom meet take the sparse path, and LAPACK's."""
    data, rng = schools(7, groups=500, sizes=(2, 7)), np.random.default_rng(7)
    data["many"] = rng.integers(0, 150, len(data))
    data["y"] += rng.normal(size=150)[data.many] + 0.5 * rng.normal(size=150)[data.many] * data.z
    assert reporter.analyze(data, f"y ~ x + z + {random}", bootstrap=0).verdict == "agrees"
