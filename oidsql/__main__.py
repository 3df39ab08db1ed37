"""Where the command starts."""

from oidsql.cli import signals


def main() -> None:
    signals.stop_cleanly()
    from oidsql.cli.main import main

    main()


if __name__ == "__main__":
    main()
