"""Builds MPI programs, runs them with and without the recorder, and queries their traces."""
