"""The Characteristics page: the plan and its histograms."""
