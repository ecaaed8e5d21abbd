"""`python -m phonetrack` is the command line."""

from recipes.cli import main

raise SystemExit(main())
