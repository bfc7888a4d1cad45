"""Finds and renders templates, and keeps other people's text plain in them."""
