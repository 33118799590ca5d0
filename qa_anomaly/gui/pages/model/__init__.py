"""The Model page: fit, judge the fit, approve."""
