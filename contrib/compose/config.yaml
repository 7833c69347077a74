# Every node reads this same file.
listen: 0.0.0.0:8686
