"""The plot style and the diagrams that do not depend on a subject."""
