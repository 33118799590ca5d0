"""The report dialog: what to report on, the letterhead, a preview, and Print and Export."""
