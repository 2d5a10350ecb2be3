"""The standard test suite."""

TEST_SUITE_NAME = "test-suite"
TEST_SUITE = (
    "semeval2013",
    "semeval2010",
    "semcor-wsi",
    "coarsewsd20",
    "dwug-en",
    "dwug-de",
    "dwug-de-sense",
    "nordiachange",
    "russe-bts",
    "russe-test",
)
"""The datasets for which `TEST_SUITE_NAME` stands. Each is whole, and has its default options."""
