"""The command, which in a wheel shares its code with the package."""

import os
import signal
import sys

from . import _native


def main() -> int:
    # Python has changed these, and the command expects them as a shell leaves them.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    return _native.run_program([os.fsencode(word) for word in sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
