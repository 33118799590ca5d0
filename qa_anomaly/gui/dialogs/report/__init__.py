"""The report dialog chooses a scope and a letterhead, shows a preview, and prints or exports."""
