"""The two ways of finding waypoints.

`turns` finds where the mean path bends, by the model in `straight_legs`. `best_predictors` is the
paper's method, whose equations are in `information`.
"""
