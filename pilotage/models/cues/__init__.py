"""Cue combination (Waisman et al. 2011): the choice model, rival rules and simulators."""
