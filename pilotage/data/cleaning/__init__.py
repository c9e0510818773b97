"""From the fixes of a recording to those of a journey."""
