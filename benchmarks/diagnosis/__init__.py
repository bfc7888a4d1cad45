"""How often the cause line is right, and how fast it is found."""
