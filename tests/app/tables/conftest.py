import pytest

from cohortwise.tables import read_table


@pytest.fixture
def table(tmp_path):
    """Reads text as a file."""

    def read(text, name="t.csv", saved_as="utf-8", **options):
        (tmp_path / name).write_bytes(text.encode(saved_as))
        return read_table(tmp_path / name, **options)

    return read


@pytest.fixture
def column(table):
    """A table whose column `x` holds these cells, from row 2."""

    def read(*cells, separator=",", beside="a"):
        rows = [f'"{cell}"{separator}"{beside}"' for cell in cells]
        return table("\n".join([f"x{separator}other", *rows]))

    return read
