"""What the menus do. Each flow adds its own commands to the main window."""
