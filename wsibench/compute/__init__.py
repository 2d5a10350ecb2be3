"""Array helpers, JIT decorators, threads, progress and the memory limit."""
