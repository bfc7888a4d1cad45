"""A seeded simulation of a large test suite's nights, with the real bot and the stand-in."""
