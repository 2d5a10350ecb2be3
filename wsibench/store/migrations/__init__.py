"""The rules for older store formats: `fields` converts one record, and `records` relates several."""
