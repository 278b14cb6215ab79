"""Views of a solution: facts, explanations and dependences, for people and for programs."""
