"""Report content, built once, and its renderers."""
