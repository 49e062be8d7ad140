"""Rules, estimators, step sizes, the driver, traces and outcomes."""
