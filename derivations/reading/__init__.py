"""Documents to claims. Every guess about notation, scope and domains lives here."""
