"""The language server: diagnostics as one types, fixes as code actions, and verdicts on hover."""
