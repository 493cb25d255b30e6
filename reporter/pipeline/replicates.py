"""Run the bootstrap for one population: batches of weights in, batches of estimates out."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from reporter import limits
from reporter.arrays import Array
from reporter.comparison import MINIMUM_UNITS, Draws, Pool, Side, make_pools
from reporter.engine import Fit, simulate
from reporter.errors import OptionError
from reporter.measures import Split, intraclass_correlations, predictor_moments
from reporter.pipeline.fitting import Fitted, Member, Study, estimable, r2_table
from reporter.sums import Resampler, Totals

BATCH_NUMBERS = 600_000  # a batch's arrays should stay in the processor's cache
Batch = tuple[list[Fit], tuple[Totals, ...]]


class Bootstrap:
    def __init__(self, study: Study, held_at_once: int, advance: Callable[[int], None] = lambda count: None) -> None:
        self.study, self.advance = study, advance
        self.replicates = study.options.bootstrap
        self.pools: dict[int, Pool] = {}
        if self.replicates:
            self._check_memory(held_at_once)
        if self.replicates and study.design.nested:
            members = study.members
            labels = [np.concatenate([each.summary.sample.unit_labels for each in m.imputations]) for m in members]
            marks = [np.concatenate([self._marks(each) for each in member.imputations], axis=1) for member in members]
            pools = make_pools(labels, marks, study.options.seed)
            self.pools = {member.index: pool for member, pool in zip(members, pools, strict=True)}

    def _check_memory(self, held_at_once: int) -> None:
        study = self.study
        width, factors = len(study.plan.model.fixed), max(1, len(study.design.factors))
        held = (held_at_once + 1) * study.design.imputations * self.replicates * (2 * factors * width**2 + 30)
        scatter = max(m.sample.units.count for m in study.members) * factors * (width + 1) ** 2
        if (needed := max(held, scatter * bool(study.design.factors))) > limits.BOOTSTRAP_NUMBERS:
            raise OptionError(
                f"This bootstrap would hold {needed * 8 / 1e9:.1f} GB; the limit is "
                f"{limits.BOOTSTRAP_NUMBERS * 8 / 1e9:g} GB. Use fewer replicates, fewer columns, or --reference in "
                "place of all pairs; --bootstrap 0 gives the estimates alone."
            )

    def _marks(self, fitted: Fitted) -> Array:
        """(mark, unit): size, mean outcome and mean least-squares residual, all free of units and of names."""
        sums, frame = fitted.summary.levels[0], fitted.estimators[self.study.plan.main].frame
        outcome = sums.from_working[:, -1]
        rows = np.bincount(sums.groups.codes)
        means = [np.ones(len(rows)), outcome @ sums.means / np.linalg.norm(outcome), frame.fixed[1:, -1] @ sums.means]
        return np.array([np.bincount(sums.unit, rows * each) for each in means])

    def side(self, member: Member) -> Side:
        units = member.sample.units.count
        imputations = []
        for number, fitted in enumerate(member.imputations):
            batches = [self._draws(fitted, [each.fit for each in fitted.estimators], fitted.summary.observed)]
            if self.replicates and units >= MINIMUM_UNITS:
                run = self._resampled(member, fitted) if self.pools else self._simulated(member, fitted, number)
                with np.errstate(all="ignore"):
                    for fits, totals in run:
                        batches.append(self._draws(fitted, fits, totals))
                        self.advance(len(batches[-1].valid))
            else:
                self.advance(self.replicates)
            draws = _join(batches, [len(each.valid) for each in batches], 1 + self.replicates)
            draws.r2[~draws.valid] = draws.icc[~draws.valid] = np.nan
            imputations.append(draws)
        return Side(member.name, imputations, units)

    def _step(self, fitted: Fitted, others: int = 0) -> int:
        return max(1, BATCH_NUMBERS // max(others, *(each.numbers_per_replicate for each in fitted.estimators)))

    def _resampled(self, member: Member, fitted: Fitted) -> Iterator[Batch]:
        pool, sample = self.pools[member.index], fitted.summary.sample
        resamplers = [Resampler(level) for level in fitted.summary.levels]
        for counts in pool.counts(sample.unit_labels, self.replicates, self._step(fitted, len(pool.labels))):
            totals = tuple(resampler.totals(counts) for resampler in resamplers)
            yield [each.refit(totals[0]) for each in fitted.estimators], totals

    def _simulated(self, member: Member, fitted: Fitted, imputation: int) -> Iterator[Batch]:
        """Crossed factors have no outermost units to draw, so new outcomes come from the fitted model."""
        generator = np.random.default_rng((self.study.options.seed, member.index, imputation))
        step = self._step(fitted)
        for outcomes in simulate(fitted.estimators[self.study.plan.main], generator, self.replicates, step):
            yield [each.refit_outcomes(outcomes) for each in fitted.estimators], fitted.summary.observed

    def _draws(self, fitted: Fitted, fits: list[Fit], totals: tuple[Totals, ...]) -> Draws:
        study, main = self.study, self.study.plan.main
        fit, estimator, levels = fits[main], fitted.estimators[main], study.levels
        unexplained = [fitted.unexplained(level, fits, totals) for level in levels]
        valid = np.all([each.converged for each in fits], axis=0)
        r2 = r2_table(unexplained, levels)
        icc = np.zeros((len(valid), 2, 0))
        if study.design.factors:
            both = (intraclass_correlations(unexplained[0][k], fitted.estimators[k].frame.factors) for k in (main, 0))
            icc = np.stack(list(both), axis=1)
        scale = np.ones(len(valid))
        if study.design.standardized and study.design.nested:  # A replicate is standardised as the data were.
            scale = fitted.summary.observed[0].outcome_variance / totals[0].outcome_variance
        covariance = fit.covariance * scale[:, None, None]
        moments = [predictor_moments(each, k, estimator.model, fits[0]) for k, each in enumerate(totals)]
        return Draws(
            r2=r2[:, :, [main, *range(r2.shape[2])]],
            icc=icc,
            beta=fit.beta * np.sqrt(scale)[:, None],
            estimable=estimable(estimator, fit, study.aliased),
            open=fit.open,
            sigma2=fit.sigma2 * scale,
            covariance=covariance,
            variances=np.einsum("baa->ba", estimator.model.uncentred(covariance)),
            predictors=tuple(split for split, _ in moments),
            noise=np.stack([noise for _, noise in moments], axis=1),
            effects=tuple(row[main].moments for row in unexplained),
            valid=valid,
        )


def _join(parts: list[Any], sizes: list[int], count: int) -> Any:
    """Join batches of like structure into one of `count`, padding with zeros. An array of one entry is repeated."""
    first = parts[0]
    if isinstance(first, tuple):
        joined = [_join(list(each), sizes, count) for each in zip(*parts, strict=True)]
        return type(first)(*joined) if isinstance(first, Draws | Split) else tuple(joined)
    result = np.zeros((count, *np.max([part.shape for part in parts], axis=0)[1:]), first.dtype)
    for part, stop, size in zip(parts, np.cumsum(sizes), sizes, strict=True):
        result[(slice(stop - size, stop), *map(slice, part.shape[1:]))] = part
    return result
