"""The wording, layout and fonts of the report."""
