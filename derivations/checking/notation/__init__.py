"""What a formula means: syntax trees to terms, and terms to the kernel's expressions."""
