"""`python -m scalecheck_autoscaler.cluster`"""

import gc

from .options import Options


def main() -> None:
    options = Options.from_command_line("cluster-autoscaler")
    # Start-up allocates much and frees little, and a loop's garbage has few cycles.
    gc.set_threshold(50_000, 20, 20)

    # Imported only now, so that --help and a mistyped flag answer at once.
    from ..runtime import lifecycle
    from .program import run

    lifecycle.run(lambda stop: run(options, stop))


if __name__ == "__main__":
    main()
