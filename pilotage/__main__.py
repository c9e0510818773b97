"""``python -m pilotage``."""

from pilotage.cli import main

if __name__ == "__main__":
    main(prog_name="pilotage")
