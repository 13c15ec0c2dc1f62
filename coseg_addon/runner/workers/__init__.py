"""Worker processes that a command line can wait on and a user interface can poll.

The parent starts no thread and never blocks on a transfer, since Blender allows neither. It talks
to each worker over a socket pair, the one channel that `select` watches on every system.
The other end is `main.py`. Nothing here knows what the tasks do.
"""
