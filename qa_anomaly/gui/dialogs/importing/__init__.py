"""The import dialog: a preview of how files are read, and the choices that change it."""
