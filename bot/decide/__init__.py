"""Pure decisions over stored records. Time is an argument, and nothing here does I/O."""
