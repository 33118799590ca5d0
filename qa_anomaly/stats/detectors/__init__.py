"""The densities that a model can use, one to a module. `protocol` says what each must offer."""
