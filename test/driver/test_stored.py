"""What users stored with a release opens in every later one. Never regenerate `stored/`."""

from pathlib import Path

import numpy as np
import pytest

from neura.driver import api

FOLDERS = sorted((Path(__file__).parent / "stored").iterdir())
X, Y = np.arange(512, dtype=np.int32), np.arange(512, dtype=np.int32) % 7


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_the_folder_runs_and_its_ir_and_array_are_read(folder):
    mapped = api.load(folder / "mapped.mlir", array=folder / "architecture.yaml")
    for compiled in (api.load_compiled(folder), mapped.run_passes("--verify-mapping").generate()):
        assert compiled.simulate(X, Y).results == [X @ Y]
