"""The geometry of paths on a plane. Every array of points has the shape (..., 2)."""
