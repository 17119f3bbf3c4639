"""What every model rests on: compiling, checks of input and parameters, and measures."""
