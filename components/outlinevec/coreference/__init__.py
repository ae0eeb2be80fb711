"""Which entity a pronoun or a generic phrase stands for."""
