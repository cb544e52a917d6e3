"""Makes `python -m offloadkit` the same as `offloadkit`."""

from offloadkit.cli import main

raise SystemExit(main())
