"""The entry point of the `qa-anomaly` command."""

import sys

from qa_anomaly.cli.app import run


def main() -> None:
    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
