"""Making a module's strings safe to show."""


def printable(text: str) -> str:
    """The text with what a terminal would obey or hide, and stray bytes, as LLVM's `\\XX`."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else _escaped(char) for char in text)


def _escaped(char: str) -> str:
    is_stray_byte = "\udc80" <= char <= "\udcff"
    encoded = char.encode(errors="surrogateescape" if is_stray_byte else "surrogatepass")
    return "".join(f"\\{byte:02X}" for byte in encoded)
