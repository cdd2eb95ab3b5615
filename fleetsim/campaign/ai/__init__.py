"""The built-in AI players. Like a custom player, each receives only a view and returns orders."""
