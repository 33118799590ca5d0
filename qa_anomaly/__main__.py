"""The entry points: the `qa-anomaly` command, and a variant without a console for desktop shortcuts."""

import gc
import sys


def main() -> None:
    from qa_anomaly.cli.app import run

    status = run(sys.argv[1:])
    gc.freeze()  # or Python spends a tenth of a second collecting the imported modules
    sys.exit(status)


def window() -> None:
    """Run `qa-anomaly-window [PROJECT] [--station]`. It has no console, so the window shows every error."""
    from qa_anomaly.gui.application import run_window

    location = next((each for each in sys.argv[1:] if each != "--station"), None)
    sys.exit(run_window(location, "--station" in sys.argv))


if __name__ == "__main__":
    main()
