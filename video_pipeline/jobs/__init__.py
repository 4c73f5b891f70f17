"""The queue: clips, their attempts, and the video jobs that wait for them."""
