"""The entry points: the `qa-anomaly` command, and its twin without a console for desktop shortcuts."""

import sys


def main() -> None:
    from qa_anomaly.cli.app import run

    sys.exit(run(sys.argv[1:]))


def window() -> None:
    """`qa-anomaly-window [PROJECT] [--station]`. With nowhere to print, it leaves every error to the window."""
    from qa_anomaly.gui.application import run_window

    location = next((each for each in sys.argv[1:] if each != "--station"), None)
    sys.exit(run_window(location, "--station" in sys.argv))


if __name__ == "__main__":
    main()
