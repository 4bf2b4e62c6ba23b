"""The plugin's own lit suite, on Neura's configuration."""

from pathlib import Path

from neura.tools.lit_config import configure

plugin = Path(__file__).parent.parent
suite = globals()["config"]  # lit puts it there
configure(suite, "absdiff")
suite.test_source_root = str(plugin / "test")
suite.test_exec_root = str(plugin / "build")
suite.substitutions.append(("%plugin", str(plugin)))
