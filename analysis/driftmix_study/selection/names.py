"""What the methods and data sets are called in the stored results."""

SELECTED, TRUE, ALL = "Selected variables", "True variables", "All variables"
FACTORS = ["n_features", "n_classes", "balanced", "structure", "distance"]

HEADLONG, SELECTED_ONLY, PAPER = "HeadlongDA", "HeadlongDA, selected only", "Paper's search"
BAYES_RELEVANT, BAYES_ALL = "Bayes rule, relevant", "Bayes rule, all"
MAIN_STRUCTURES = ["IND", "SCBSV", "SCBSNSV"]
MAIN_TABLES = ["Meats", "Wine", "WDBC", "Colon"]
FURTHER_TABLES = ["Sonar", "Ionosphere", "Tecator", "Pima", "Prostate", "Olive"]
OTHER_TABLES = ["Mayonnaise", "Vowel", "Iris", "Digits"]
DEVELOPMENT_TABLES = MAIN_TABLES + FURTHER_TABLES + OTHER_TABLES
CONFIRMATION_TABLES = ["Phoneme", "Lymphoma", "Musk"]  # first run once the defaults were frozen
