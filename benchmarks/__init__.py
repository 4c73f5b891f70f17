"""`make bench`: each figure that the docs state, beside what it is compared with."""
