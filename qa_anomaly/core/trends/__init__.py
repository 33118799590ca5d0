"""The process over time: control limits, capability and drift."""
