"""The compiled likelihood of the route model, its PyTensor operation and its draws."""
