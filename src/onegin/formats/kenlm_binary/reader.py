"""Opening a KenLM binary file of any layout."""

from onegin.arrays import U8
from onegin.formats.kenlm_binary.header import Sections, read_header
from onegin.formats.kenlm_binary.probing import Probing
from onegin.table.table import Table


def read_kenlm(name: str, content: U8, threads: int) -> Table | Probing:
    """A trie is copied into a table. Hash tables go on using `content`."""
    file = Sections(name, content)
    header = read_header(file)
    if not header.layout.is_trie:
        return Probing(file, header)

    from onegin.formats.kenlm_binary.trie import read_trie  # Every command would pay 7 ms.

    return read_trie(file, header, threads)
