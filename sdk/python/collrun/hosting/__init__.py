"""Runs the collrun program inside this interpreter, and shows it Python files as plugins of the C ABI."""
