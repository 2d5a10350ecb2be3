"""Apply induced senses: label every occurrence of a word, compare groups, and save senses for other text."""
