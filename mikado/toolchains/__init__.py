"""Commands and images for projects that do not state their own.

Each `setup` fetches everything that its `build` needs, since the build has no network. It leaves
the sources unread where it can, since it runs again whenever a file that it read changes.
"""
