import sys

from spidersvc.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
