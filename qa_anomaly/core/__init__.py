"""The product's frozen values and rules, which do no input or output."""
