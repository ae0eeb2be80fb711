from outlinevec.reading.concatenation import joined
from outlinevec.reading.ligatures import without_ligatures
from outlinevec.reading.listings import with_fenced_prose

__all__ = ["joined", "with_fenced_prose", "without_ligatures"]
