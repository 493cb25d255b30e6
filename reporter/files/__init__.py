"""The formats that a report is written in, and writing them safely."""
