"""From a table and formulas to the rows, groups and columns of each model."""

from reporter.design.columns import INTERCEPT, Column
from reporter.design.design import Design, make_design
from reporter.design.grouping import Partition
from reporter.design.model import Block, Model
from reporter.design.sample import Sample

__all__ = ["INTERCEPT", "Block", "Column", "Design", "Model", "Partition", "Sample", "make_design"]
