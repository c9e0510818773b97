"""The questions, answers, methods and figures of the controls."""
