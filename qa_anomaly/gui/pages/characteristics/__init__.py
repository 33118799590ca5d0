"""The Characteristics page shows the plan and its histograms."""
