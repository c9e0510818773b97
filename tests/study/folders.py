"""Looking at a folder of results as its user does."""


def visible(folder):
    """The contents of every file but the hidden ones, by name."""
    files = (path for path in folder.rglob("*") if path.is_file() and ".pilotage" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
