"""From a watch's runs to its state."""
