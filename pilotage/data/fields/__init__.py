"""What the columns of a table hold: coordinates, clocks, units and labels."""
