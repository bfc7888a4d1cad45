"""The GitHub client. A read returns frozen records or raises; a failure is never an empty list."""
