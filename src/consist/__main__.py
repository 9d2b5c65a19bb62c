"""The command's first moment. Nothing slow is imported until Ctrl-C is taken care of."""

import gc
import os
import signal

_ALLOCATIONS_PER_COLLECTION = 50_000  # Python 3.11 has 700


def main() -> None:
    """Run the `consist` command, after making sure that Ctrl-C ends it without a traceback."""
    listening = signal.getsignal(signal.SIGINT) is signal.default_int_handler  # not in a shell's background
    if listening:
        signal.signal(signal.SIGINT, lambda *_: os._exit(130))

    from consist.common import interrupts

    if listening:
        interrupts.end_at_once()
    os.environ.pop("MPLBACKEND", None)  # Jupyter's, which this Python may lack; the command opens no window

    # Our imports make many objects and no garbage. Looking through them took an eighth of their time.
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)

    from consist import cli

    try:
        cli.main(prog_name="consist")
    finally:
        gc.freeze()  # or Python would look through them once more as it exits


if __name__ == "__main__":
    main()
