"""Fitted models as input."""

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from pytest import approx

import reporter
from reporter.errors import ReporterError
from tests.catalogue import codes, numbers, result, two_populations

pytestmark = pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.ConvergenceWarning")
DATA = two_populations(beta=1).replace({"f": {"aarau": "Aarau"}}).assign(z=lambda d: d.z.mask(d.index % 19 == 0))
COMPLETE = DATA.dropna()
SAVED = """
library(lme4)
d <- read.csv("data.csv")
each <- function(formula, ...) lapply(split(d, d$pop), function(part) lmer(formula, part, ...))
saveRDS(each(y ~ x * f + z + (x | g)), "populations.rds")
saveRDS(lmer(y ~ log(p) + poly(x, 2) + b + (x || g) + (1 | g:c), d, REML = FALSE), "rich.rds")
saveRDS(lmer(y ~ f + x + (1 | g/c), d, contrasts = list(f = "contr.sum")), "sum.rds")
saveRDS(lmer(y ~ x + (x | g), d, control = lmerControl(optimizer = NULL, calc.derivs = FALSE)), "short.rds")
saveRDS(glmer(y > 2 ~ x + (1 | g), d, binomial), "glmm.rds")
saveRDS(lmer(y ~ x + (1 | g), d, weights = p), "weights.rds")
saveRDS(lmer(y ~ x + offset(w) + (1 | g), d), "offset.rds")
saveRDS(each(y ~ scale(x) + (1 | g)), "scaled.rds")
saveRDS(each(y ~ I(x - mean(x)) + (1 | g)), "centred.rds")
other <- transform(d, f = relevel(factor(f), "Zug"))
saveRDS(list(A = lmer(y ~ f + (1 | g), d), B = lmer(y ~ f + (1 | g), other)), "coded.rds")
saveRDS(d, "frame.rds")
"""


@pytest.fixture(scope="module")
def saved(r_session, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fits")
    DATA.assign(b=DATA.b.map({True: "TRUE", False: "FALSE"})).to_csv(folder / "data.csv", index=False)
    (folder / "fit.R").write_text(SAVED)
    r_session.call("source", file=str(folder / "fit.R"), local=False, chdir=True)
    return folder


def report(analysis):
    """The text of every section that does not say where the rows came from."""
    sections = [each for each in analysis._page.body.iter("section") if each.get("id") not in ("data", "provenance")]
    return [" ".join(each.text_content().split()) for each in sections]


def test_statsmodels_lme4_and_the_formula_give_the_same_report(shared_r, saved):
    settings = {"bootstrap": 100, "check": "off"}
    fits = {
        name: smf.mixedlm("y ~ x * f + z", part, groups="g", re_formula="~x").fit(method="powell", ftol=1e-12)
        for name, part in COMPLETE.groupby("pop")
    }
    direct = reporter.analyze(DATA, "y ~ x + f + z + x:f + (1 + x | g)", by="pop", **settings)
    for imported in (reporter.analyze(fits, **settings), reporter.analyze(saved / "populations.rds", **settings)):
        assert numbers(imported.result["comparisons"]) == approx(numbers(direct.result["comparisons"]), abs=1e-6)
        assert report(imported) == report(direct)


@pytest.mark.parametrize(
    ("name", "formula", "method"),
    [("rich", "y ~ log(p) + poly(x, 2) + b + (x || g) + (1 | g:c)", "ml"), ("sum", "y ~ f + x + (1 | g/c)", "reml")],
)
def test_lmer_fits_with_transformations_and_other_contrasts(shared_r, saved, name, formula, method):
    found = reporter.analyze(saved / f"{name}.rds", bootstrap=0)
    assert found.tables["r2"].estimate.tolist() == approx(reporter.r2(DATA, formula, method=method), abs=1e-6)
    assert found.verdict == "agrees" and "imported_stopped_short" not in codes(found.result)


def test_rows_that_the_fit_dropped_are_counted(shared_r, saved):
    for fit in (saved / "populations.rds", smf.ols("y ~ z", DATA).fit()):
        data = result(fit)["data"]
        assert (data["rows_read"], data["rows_used"]) == (len(DATA), len(COMPLETE))


def test_a_fit_that_stopped_short_is_refitted_and_said(shared_r, saved, command):
    status, printed = command("report", saved / "short.rds", "--bootstrap", 0)
    assert status == 0 and "stopped short of the optimum" in printed
    assert f"{reporter.r2(DATA, 'y ~ x + (x | g)').level1:.3f}" in printed


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("glmm", "GLMM"),
        ("weights", "prior weights"),
        ("offset", "an offset"),
        ("scaled", "coded or scaled differently"),
        ("centred", "scaled differently"),
        ("coded", "f is coded differently"),
        ("frame", "Give a formula"),
    ],
)
def test_lmer_fits_that_cannot_be_honoured(shared_r, saved, name, words):
    with pytest.raises(ReporterError, match=words):
        result(saved / f"{name}.rds")


@pytest.mark.parametrize(
    ("fit", "formula", "method"),
    [
        (lambda: smf.ols("y ~ z + C(k) + np.log(p)", DATA).fit(), "y ~ z + factor(k) + log(p)", None),
        (lambda: smf.ols("y ~ C(f, Sum) * x", DATA).fit(), "y ~ f * x", None),
        (lambda: sm.OLS(DATA.y.to_numpy(), sm.add_constant(DATA[["x", "w"]].to_numpy())).fit(), "y ~ x + w", None),
        (lambda: sm.MixedLM(DATA.y, sm.add_constant(DATA[["x"]]), DATA.g).fit(reml=False), "y ~ x + (1 | g)", "ml"),
        (lambda: smf.mixedlm("y ~ z + b", DATA, groups="g", missing="drop").fit(), "y ~ z + b + (1 | g)", None),
        (
            lambda: smf.mixedlm("y ~ x", DATA, groups="g", re_formula="1", vc_formula={"c": "0 + C(c)"}).fit(),
            "y ~ x + (1 | g/c)",
            None,
        ),
    ],
)
def test_statsmodels_results(fit, formula, method):
    assert reporter.r2(fit()) == approx(reporter.r2(DATA, formula, method=method), abs=1e-6)


@pytest.mark.parametrize(
    ("fit", "words"),
    [
        (lambda: smf.wls("y ~ x", DATA, weights=DATA.p).fit(), "prior weights"),
        (lambda: smf.glm("p ~ x", DATA, offset=np.zeros(len(DATA))).fit(), "generalised"),
        (lambda: smf.ols("y ~ x", DATA).fit(cov_type="HC1"), "HC1 standard errors"),
        (
            lambda: {name: smf.ols("y ~ center(x)", part).fit() for name, part in DATA.groupby("pop")},
            "scaled differently",
        ),
        (lambda: {"A": smf.ols("y ~ x", DATA).fit(), "B": smf.ols("y ~ w", DATA).fit()}, "different models"),
    ],
)
def test_statsmodels_results_that_cannot_be_honoured(fit, words):
    with pytest.raises(ReporterError, match=words):
        result(fit())
