"""Many runs at once: basins, sweeps, swarms and tuning."""
