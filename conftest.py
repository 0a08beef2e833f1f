import os

os.environ["ARENA_OFFLINE"] = "1"  # no test or doctest may download a data set
