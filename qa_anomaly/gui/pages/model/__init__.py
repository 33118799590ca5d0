"""On the Model page, an engineer fits a model, evaluates it and approves it."""
