"""The numbers that a watch's runs measure, and which of them have got worse."""
