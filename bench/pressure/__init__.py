"""Rung under pressure. Run it with bench/run pressure."""
