"""Workflows as YAML files, in the format of the Go Kandev."""
