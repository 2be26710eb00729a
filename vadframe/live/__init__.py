"""Score a stream, a camera or a file as it plays."""
