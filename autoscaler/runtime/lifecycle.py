"""Running a controller as a process: start-up errors, SIGTERM and the exit status."""

import os
import signal
import threading
from collections.abc import Callable
from typing import NoReturn

from . import log
from .kubeconfig import ConfigError

_GRACE_SECONDS = 5


def run(controller: Callable[[threading.Event], None]) -> NoReturn:
    """Run `controller(stop)` and exit when it returns.

    SIGTERM and SIGINT set `stop`. The exit status is then 0, even if the controller is stuck in a slow call.
    A `ConfigError` is logged as one fatal line.
    """
    stop = threading.Event()

    def work() -> None:
        try:
            controller(stop)
        except ConfigError as error:
            log.fatal(str(error))
        except Exception:  # noqa: BLE001 - the process must not outlive its controller
            log.exception("The controller crashed")
            os._exit(1)
        os._exit(0)

    # Threads inherit the mask, so a signal can only arrive below and never interrupts a held lock.
    signals = {signal.SIGTERM, signal.SIGINT}
    signal.pthread_sigmask(signal.SIG_BLOCK, signals)
    worker = threading.Thread(target=work, name="controller", daemon=True)
    worker.start()
    log.info(f"Received {signal.Signals(signal.sigwait(signals)).name}, shutting down")
    stop.set()
    worker.join(_GRACE_SECONDS)
    os._exit(0)
