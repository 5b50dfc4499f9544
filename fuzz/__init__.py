"""Feeding damaged files to the readers. `fuzz/run` builds and starts the fuzzer."""
