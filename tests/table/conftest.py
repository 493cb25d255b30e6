import pytest

from reporter.table import read_table


@pytest.fixture
def read_text(tmp_path):
    def read(text, *names, **options):
        path = tmp_path / "data.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(path, names, **options)

    return read


@pytest.fixture
def read_column(read_text):
    """A file whose column x holds the given cells, from line 2 on."""

    def read(*cells, **options):
        return read_text("id\tx\n" + "".join(f"{k}\t{cell}\n" for k, cell in enumerate(cells)), "x", **options)

    return read
