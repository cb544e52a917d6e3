"""The process that does one piece of a client's work on a worker.

It reads a pickled `Request` from standard input and writes the pickled answer to standard output.
It exits with status 1 and a last line that says why if it cannot do the work, and is interrupted
as by Ctrl-C when its input closes.
"""

import os
import pickle
import signal
import sys
import threading

from offloadkit import _core
from offloadkit.cluster.request import installation
from offloadkit.errors import UsageError


def main(identity: str) -> None:
    if (own := installation()) != identity:
        sys.exit(f"it has offloadkit {own}, and this is {identity}")
    request = pickle.load(sys.stdin.buffer)
    # A worker that a shell started in the background ignores this signal.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=_interrupt_at_end_of_input, daemon=True).start()
    answer, sys.stdout = sys.stdout.buffer, sys.stderr
    try:
        pickle.dump(request.serve(), answer)
        answer.flush()
    except (UsageError, _core.EngineError, OSError) as error:
        sys.exit(" ".join(str(error).splitlines()))


def _interrupt_at_end_of_input() -> None:
    os.read(0, 1)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)


if __name__ == "__main__":
    main(sys.argv[1])
