"""From templates to scores: training, cohorts, calibration and selection."""
