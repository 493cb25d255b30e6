"""From a table and formulas to the rows, groups and columns of each model."""

from reporter.design.columns import INTERCEPT, Column
from reporter.design.design import Design
from reporter.design.grouping import Partition
from reporter.design.model import Block, Model
from reporter.design.rows import column_names
from reporter.design.sample import Sample

__all__ = ["INTERCEPT", "Block", "Column", "Design", "Model", "Partition", "Sample", "column_names"]
