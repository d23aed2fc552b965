"""The figures that watch follows from day to day, derived from totals."""
