"""Reads what a job reports: its tests and its numbers. Nothing here touches the network."""
