"""Adding photos to the gallery, and the queue of those that need a face chosen."""
