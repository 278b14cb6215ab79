"""`python -m attributor`."""

from attributor.cli import main

raise SystemExit(main())
