"""Calling plugins from an application, through libcollrun.so."""
