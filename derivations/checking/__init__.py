"""Job 1: documents to verdicts."""
