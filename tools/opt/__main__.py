"""`python -m neura.tools.opt` is neura-opt."""

import sys

from . import main

sys.exit(main())
