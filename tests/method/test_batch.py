from PIL import ImageOps

from benchmarks.accuracy.edits import as_png
from models.batch import Batch
from tests.method.studio import picture


def test_a_picture_counts_once_and_others_of_its_kind_count_too(studio):
    batch, image = Batch(), picture("engraving", 101).image
    assert [batch.add(studio.suspect("engraving", seed)) for seed in range(100, 106)] == [None] * 6
    edits = image.resize((300, 300)), ImageOps.crop(image, 6), ImageOps.mirror(image)
    assert [batch.add(studio.method.examine(as_png(edit))) for edit in edits] == [1, 1, 1]
    assert batch.places == [*range(6)]
