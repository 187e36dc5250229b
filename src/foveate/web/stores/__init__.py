"""What the server keeps between requests: uploads, previews, queued work and saved results."""
