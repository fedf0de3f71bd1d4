"""Rung beside Redis and Valkey. Run it with bench/run."""
