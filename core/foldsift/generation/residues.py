"""The twenty amino acids."""

LETTERS = "ARNDCQEGHILKMFPSTWYV"
"""In the order of the fitted tables."""


def encoded(sequence: str) -> list[int]:
    """Each residue's place in `LETTERS`."""
    return [LETTERS.index(letter) for letter in sequence]
