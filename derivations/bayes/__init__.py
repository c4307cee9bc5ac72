"""From a model's statements to its posterior, predictive and evidence, step by step."""
