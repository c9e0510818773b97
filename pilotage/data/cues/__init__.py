"""The tables of a cue experiment: its layouts and the choices made in them."""
