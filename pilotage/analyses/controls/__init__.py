"""The questions that a reviewer will ask of a study of routes: a file a question."""
