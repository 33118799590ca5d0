"""Builds the content of reports, and renders it as PDF, XLSX or CSV."""
