"""Which extension means which format."""

from pathlib import Path

from reporter.errors import DataError
from reporter.table.source import Format

FORMATS: dict[str, Format] = {
    ".csv": "text",
    ".tsv": "text",
    ".tab": "text",
    ".txt": "text",
    ".dat": "text",
    ".xlsx": "excel",
    ".xlsm": "excel",
    ".xlsb": "excel",
    ".xls": "excel",
    ".ods": "excel",
    ".sav": "spss",
    ".zsav": "spss",
    ".por": "spss",
    ".dta": "stata",
    ".sas7bdat": "sas",
    ".xpt": "sas",
    ".rds": "rds",
    ".rda": "rda",
    ".rdata": "rda",
    ".parquet": "parquet",
    ".pq": "parquet",
}


def format_of(path: Path) -> Format:
    name = path.name.lower()
    extension = Path(name.removesuffix(".gz")).suffix
    if extension in (".pkl", ".pickle", ".joblib"):
        raise DataError(
            f"{path.name} is a pickle, which is never opened because it can run any code. "
            "Save the data as Parquet or CSV."
        )
    if extension not in FORMATS:
        raise DataError(
            f"The name {path.name} does not end in an extension that can be read. "
            f"Use one of {', '.join(FORMATS)}; text files may also be gzipped."
        )
    if name.endswith(".gz") and FORMATS[extension] != "text":
        raise DataError(f"{path.name} is gzipped, and only text files are read that way. Unpack it first.")
    return FORMATS[extension]
