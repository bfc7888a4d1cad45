"""The running bot: its parts put together, which watches exist, and which are due."""
