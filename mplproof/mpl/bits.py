"""Self-delimiting codes, on strings of the characters 0 and 1."""

from mplproof.mpl import Refusal


def encode_fixed(number: int, width: int) -> str:
    return f"{number:0{width}b}" if width else ""


def encode_elias(number: int) -> str:
    """Return Elias's gamma code of the positive `number`, which has 2 floor(log n) + 1 bits."""
    return encode_fixed(number, 2 * number.bit_length() - 1)


class BitReader:
    """Reads the codes in `bits` from left to right."""

    def __init__(self, bits: str) -> None:
        if set(bits) - {"0", "1"}:
            raise Refusal("a program is made of the characters 0 and 1")
        self.bits, self.offset = bits, 0

    def read_fixed(self, width: int) -> int:
        start, self.offset = self.offset, self.offset + width
        if self.offset > len(self.bits):
            raise Refusal(f"the program is truncated: it ends after {len(self.bits)} bits")
        return int(self.bits[start : self.offset] or "0", 2)

    def read_zero_count(self) -> int:
        """Read up to and including the next 1, and return the number of zeros before it."""
        zero_count = 0
        while not self.read_fixed(1):
            zero_count += 1
        return zero_count

    def read_below_leading_one(self, width: int) -> int:
        return 1 << width | self.read_fixed(width)

    def read_elias(self) -> int:
        return self.read_below_leading_one(self.read_zero_count())

    def require_end(self) -> None:
        if self.offset < len(self.bits):
            raise Refusal(f"the program ends after {self.offset} bits, but {len(self.bits)} were given")
