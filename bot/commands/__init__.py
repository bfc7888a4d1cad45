"""What a person can ask for, on the command line and in comments alike."""
