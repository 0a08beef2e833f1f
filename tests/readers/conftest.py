import pytest


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a file, line ends as given, and return its path."""

    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
