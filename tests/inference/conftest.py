import pytest
from PIL import Image

from cifarlab.data.dataset import Dataset


@pytest.fixture
def photo(finished, tmp_path):
    """The first test image, as a file."""
    data = Dataset(finished.root / "data/processed")
    path = tmp_path / "photos/=first.png"
    path.parent.mkdir()
    Image.fromarray(data.pixels(data.indices("test")[:1])[0]).save(path)
    return path
