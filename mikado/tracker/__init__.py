"""One refactoring in many pull requests. Like the gates that it builds on, it only decides.

`decide` is the entry. `home` runs the tracking issue, and `member` every pull request.
"""
