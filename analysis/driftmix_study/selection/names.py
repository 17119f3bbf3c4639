"""What the methods and data sets are called in the stored results."""

SELECTED, TRUE, ALL = "Selected variables", "True variables", "All variables"
FACTORS = ["n_features", "n_classes", "balanced", "structure", "distance"]

HEADLONG, SELECTED_ONLY, PAPER = "HeadlongDA", "HeadlongDA, selected only", "Paper's search"
BAYES_RELEVANT, BAYES_ALL = "Bayes rule, relevant", "Bayes rule, all"
MAIN_STRUCTURES = ["IND", "SCBSV", "SCBSNSV"]
MAIN_TABLES = ["Meats", "Wine", "WDBC", "Colon"]
# First run after HeadlongDA's defaults were frozen.
HELD_OUT = ["Iris", "Digits", "shifted outliers", "unequal spreads", "many weak variables"]
