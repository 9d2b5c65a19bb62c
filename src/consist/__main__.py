"""The command's first moment. Nothing slow is imported until Ctrl-C is taken care of."""

import os
import signal


def main() -> None:
    """Run the `consist` command, after making sure that Ctrl-C ends it without a traceback."""
    listening = signal.getsignal(signal.SIGINT) is signal.default_int_handler  # not in a shell's background
    if listening:
        signal.signal(signal.SIGINT, lambda *_: os._exit(130))

    from consist.common import interrupts

    if listening:
        interrupts.end_at_once()
    os.environ.pop("MPLBACKEND", None)  # Jupyter's, which this Python may lack; the command opens no window

    from consist import cli

    cli.main(prog_name="consist")


if __name__ == "__main__":
    main()
