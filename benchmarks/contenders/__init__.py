"""One job, written for each queue. A module offers `enqueue(assignment)`, and `work(assignment)` until none is left."""
