"""The process entry point. It installs the signal handlers before it imports the command-line interface."""

import os
import signal
import sys
from contextlib import suppress

INTERRUPTED_EXIT_CODE = 130


def _call_sigint_handler(signal_number: int, _frame: object) -> None:
    """Clean up as after Ctrl-C. A GUI event loop installs its own SIGINT handler, so look up the current one."""
    if signal_number != signal.SIGTERM:  # the terminal and the shell each send SIGHUP; a second must not abort cleanup
        signal.signal(signal_number, lambda *_: None)
    handler = signal.getsignal(signal.SIGINT)
    if not callable(handler):
        raise KeyboardInterrupt
    handler(signal.SIGINT, None)


def main() -> None:
    """Run the command-line interface, and exit with `INTERRUPTED_EXIT_CODE` on SIGINT, SIGTERM or SIGHUP."""
    signal.signal(signal.SIGTERM, _call_sigint_handler)
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # `nohup` sets SIG_IGN
        signal.signal(signal.SIGHUP, _call_sigint_handler)
    sys.warnoptions.append("ignore:resource_tracker")  # inherited by the process that cleans up after a local cluster
    try:
        from fleetsim.cli import app

        app.main()
    except (KeyboardInterrupt, SystemExit) as exception:
        if isinstance(exception, SystemExit) and exception.code != INTERRUPTED_EXIT_CODE:
            raise
        with suppress(OSError):  # Ctrl-C may also have stopped the reader of a pipe
            sys.stdout.flush()
        # Temporary files have been removed by now, and a normal exit would wait for a thread that is compiling.
        os._exit(INTERRUPTED_EXIT_CODE)


if __name__ == "__main__":  # the workers of a local cluster import this module too
    main()
