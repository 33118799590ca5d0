"""Each flow adds a group of menu commands to the main window, and carries them out."""
