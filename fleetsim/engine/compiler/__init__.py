"""Extensions to Numba's compiler. Nothing here is specific to battles."""
