"""From a result to the report: its wording, tables and figures, as one tree for all formats."""
