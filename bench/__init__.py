"""Benchmarks against a real `kandev serve`. Each module here is one; `kit` holds what they share."""
