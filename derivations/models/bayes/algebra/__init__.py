"""The algebra that proposes rows. None of it is trusted: the kernel decides every step."""
