"""`python -m neura.tools.opt` is neura-opt."""

import sys

from neura.tools.opt import main

sys.exit(main())
