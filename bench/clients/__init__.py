"""Programs of single awaited calls, on Rung's client libraries and on Redis's."""
