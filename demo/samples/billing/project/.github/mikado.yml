build: python3 -m unittest
