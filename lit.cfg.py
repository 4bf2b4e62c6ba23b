"""`lit test/lit` runs the IR tests, as does pytest."""

import os
from pathlib import Path

from neura.tools.lit_config import configure

root = Path(__file__).parent
suite = globals()["config"]  # lit puts it there
configure(suite)
suite.test_source_root = str(root)
suite.test_exec_root = str(root / "build" / "lit")
suite.excludes |= {
    path.name
    for path in root.iterdir()
    if path.suffix or path.name in ("benchmarks", "build", "docs", "examples")
}
suite.substitutions.append(("%root", str(root)))

# What the C++ Neura prints is not ours to ship. Tests that compare with it run where it is at hand.
reference = Path(os.environ.get("NEURA_REFERENCE", root.resolve().parent / "shared" / "reference"))
if reference.is_dir():
    suite.available_features.add("reference")
    suite.substitutions.append(("%reference", str(reference)))
