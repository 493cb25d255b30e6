"""The levels at which prediction error is measured, with the group sizes that hold for a whole report."""

from dataclasses import dataclass

import numpy as np

from reporter.arrays import Array, member_value
from reporter.design import Sample
from reporter.errors import OptionError, suggestion
from reporter.options import GroupSize, group_size


@dataclass(frozen=True)
class Level:
    """Predicting one row, or the mean of `n` rows of one group of `factor`."""

    number: int
    factor: int  # level 1 has the innermost, which only decides how V(X) splits into between and within
    n: float
    shares: tuple[float, ...]  # how much of each factor's variance stays in that mean

    @property
    def key(self) -> str:
        return f"level{self.number}"


def squared_shares(sample: Sample, factor: int) -> Array:
    """(other factor, group): the sum of squared shares that the other factor's groups have in each group."""
    groups = sample.partitions[factor]
    shares = np.ones((len(sample.groups), groups.count))
    for index, other in enumerate(sample.groups):
        if index < factor or (index > factor and not sample.nested):
            cells = groups.crossed_with(other)
            owner = member_value(groups.codes, cells.codes, cells.count)
            shares[index] = np.bincount(owner, np.bincount(cells.codes) ** 2.0) / np.bincount(groups.codes) ** 2.0
    return shares


def choose_levels(
    samples: list[Sample], sizes: list[list[Array]], n: GroupSize | dict[str, GroupSize] | None
) -> list[Level]:
    """By default n is the harmonic mean size over the groups of all populations. `sizes` is by sample and factor."""
    names = samples[0].names
    if n is not None and not names:
        raise OptionError("--n is a group size, and this model has no groups.")
    given = n if isinstance(n, dict) else {} if n is None else {names[0]: n}
    for name in given.keys() - names:
        raise OptionError(f'--n names "{name}", which is not a grouping factor.{suggestion(name, names)}')
    levels = [Level(1, 0, 1, (1.0,) * len(names))]
    for factor, name in enumerate(names):
        size = np.concatenate([each[factor] for each in sizes])
        weight = np.ones(len(size))
        if samples[0].unit_weights is not None:
            weight = np.concatenate([sample.unit_weights for sample in samples])  # type: ignore[type-var]
        harmonic = float(weight.sum() / (weight @ (1 / size)))
        shares = np.concatenate([squared_shares(sample, factor) for sample in samples], axis=1).mean(axis=1)
        chosen = group_size(given[name]) if name in given else harmonic
        levels.append(Level(factor + 2, factor, chosen, tuple(shares.tolist())))
    return levels
