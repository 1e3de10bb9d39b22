from pathlib import Path

import pytest

from scalecheck.repro.readers.assembly import read


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[3] / "docs" / "examples" / "repro"


@pytest.fixture
def paste(tmp_path, examples):
    """Reads examples, given by name, and texts. Unless told otherwise, there is a group for them to run on."""

    def read_pasted(*inputs, node_groups=("workers=m5.xlarge:0:5:1",), **options):
        files = []
        for number, given in enumerate(inputs):
            if isinstance(given, str) and "\n" not in given and " " not in given:
                files.append(examples / given)
            else:
                files.append(tmp_path / f"pasted-{number}")
                files[-1].write_bytes(given.encode() if isinstance(given, str) else given)
        return read(map(str, files), node_groups=node_groups, **options)

    return read_pasted
