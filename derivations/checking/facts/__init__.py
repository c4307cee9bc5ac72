"""What the rest of a document says: its outline, declarations and equations."""
