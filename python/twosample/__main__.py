"""`python -m twosample`, which is the `twosample` command."""

import sys

from twosample._cli.main import main

if __name__ == "__main__":
    sys.exit(main())
