from .options import Options

if __name__ == "__main__":
    options = Options.from_command_line("vpa-updater")

    # Imported late, so that --help and mistakes in flags are answered at once.
    from ...runtime import lifecycle
    from .loop import main

    lifecycle.run(lambda stop: main(options, stop))
