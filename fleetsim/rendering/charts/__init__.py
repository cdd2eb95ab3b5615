"""Charts of experiment results and battle reports."""
