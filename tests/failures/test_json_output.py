import json

import pytest

from sixfold.reporting.json_text import json_pieces


@pytest.mark.parametrize("size", [0, 3, 2000])
def test_json_in_pieces_is_what_the_standard_library_writes(size):
    entry = {"text": 'é \x7f\x9b \x1b "\n 😀', "none": None, "empty": [], "rate": 0.25}
    result = {"é": {"entries": [entry] * size, "long": "x" * size * 40}, "after": {}}
    assert "".join(json_pieces(result)) == json.dumps(result, indent=2)
