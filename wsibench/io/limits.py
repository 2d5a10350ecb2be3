"""Input that exceeds these limits is rejected immediately. docs/data.md lists them."""

MAX_LINE_LENGTH = 10_000_000
# A compressed file may expand to the larger of its size times this ratio and this number of bytes.
MAX_EXPANSION_RATIO = 200
ALLOWED_EXPANSION_BYTES = 64 * 2**20
MAX_XML_DEPTH = 100
MAX_INSTANCES_PER_WORD = 100_000
MAX_SENSES_PER_WORD = 1_000
