"""The local page and its HTTP interface. Requests, queues and guards; no picture logic."""
