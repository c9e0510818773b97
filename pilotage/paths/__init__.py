"""The geometry of paths: frames, resampling, jitter, loops, alignment and distances."""
