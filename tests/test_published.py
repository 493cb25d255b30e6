"""The worked numbers of Snijders & Bosker and of Williams."""

import tomllib

import pytest
from pytest import approx

import reporter
from tests.catalogue import EXAMPLES, codes, parts


def example(name):
    return reporter.analyze(**tomllib.loads((EXAMPLES / name).read_text(encoding="utf-8")))


def test_table_7_2():
    r2 = example("snijders-bosker.toml").result["populations"][0]["r2"]
    assert round(r2["level1"]["estimate"], 3) == 0.274
    assert round(r2["level2"]["estimate"], 2) == 0.52


@pytest.mark.parametrize(
    ("index", "r2", "expected", "pattern", "components"),
    [
        (0, 0.75, [0, 0.17857, 0], "single", ["var_x"]),
        (1, 0.84211, [0.27068, 0, 0], "single", ["beta"]),
        (2, 0.8, [0, 0, 0.22857], "single", ["var_u"]),
        (3, 0.70330, [-0.16907, 0.30094, 0], "weaker_effect", ["var_x", "beta"]),
        (4, 0.57143, [-0.18895, 0.18895, 0], "hidden", ["beta", "var_x"]),
    ],
)
def test_williams(index, r2, expected, pattern, components):
    found = example("williams.toml").result
    assert found["populations"][index + 1]["r2"]["level1"]["estimate"] == approx(r2, abs=5e-6)
    assert parts(found, index=index) == approx([r2 - 0.57143, *expected, 0], abs=1e-5)
    level = found["comparisons"][index]["level1"]
    assert level["finding"]["pattern"] == pattern
    assert sorted(level["finding"]["components"]) == sorted(components)
    assert level["drivers"] == [] and level["difference"]["ci"] is None


def test_text_without_data_claims_no_significance():
    analysis = example("williams.toml")
    text = analysis._page.body.text_content()
    assert "does not mean a stronger effect" in text and "hide differences that offset" in text
    assert not any(word in text for word in ("driver", "95%", "significan", "established"))


def test_vector_of_coefficients():
    # q = 1·2 + 4·3 + 2·1·2·0.5 = 16, and with the second sign reversed 12.
    shared = {"var_x": [[2, 0.5], [0.5, 3]], "var_u": 4, "terms": ["age", "income"]}
    found = reporter.analyze(populations={"a": {"beta": [1, 2], **shared}, "b": {"beta": [1, -2], **shared}}).result
    assert parts(found) == approx([12 / 16 - 16 / 20, 12 / 16 - 16 / 20, 0, 0, 0])
    assert found["comparisons"][0]["level1"]["subparts"]["beta"]["age"]["estimate"] == 0
    assert found["comparisons"][0]["opposite_signs"] == [1]


def test_opposite_signs_have_no_beta_part_and_are_said():
    analysis = reporter.analyze(populations={n: {"beta": b, "var_x": 4, "var_u": 27} for n, b in (("a", 3), ("b", -3))})
    assert not parts(analysis.result).any()
    assert "has opposite signs" in analysis.html()


def test_variance_components_of_two_populations_are_not_traced():
    numbers = {"empty": {"sigma2": 8, "tau2": 2}, "model": {"sigma2": 7, "tau2": 1}}
    found = reporter.analyze(populations={"a": numbers, "b": numbers}, n="inf").result
    assert found["populations"][0]["r2"]["level2"]["estimate"] == 0.5
    assert found["comparisons"] == [] and "no_components" in codes(found)


def test_formulas_as_public_functions():
    assert reporter.regression.r2_from_components(3, 4, 27) == approx(36 / 63)
    assert reporter.regression.r2_from_f(10, 23, 2) == 0.5
    assert reporter.regression.r2_two_predictors(0.5, 0.2, 0.3) == approx(0.35)


@pytest.mark.parametrize(
    ("beta", "words"), [([2, 3], "slopes are steeper for b"), ([1.5, -1.5], "more variation in the outcome for a")]
)
def test_slopes_are_called_steeper_only_when_all_are(beta, words):
    shared = {"var_x": [[1, 0.8], [0.8, 1]], "var_u": 3}
    analysis = reporter.analyze(populations={"a": {"beta": [1, 1], **shared}, "b": {"beta": beta, **shared}})
    assert words in " ".join(str(analysis).split())
