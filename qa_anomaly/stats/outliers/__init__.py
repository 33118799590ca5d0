"""The rules that call a reading or a unit an outlier."""
