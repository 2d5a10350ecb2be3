"""Read and write files: atomic writes, the output guard, table writers, diagnostics and redaction."""
