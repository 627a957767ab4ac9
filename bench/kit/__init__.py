"""What the benchmarks share: a server with data in it, a scripted agent, a browser, and the report."""
