from importlib.util import find_spec

# They need the extra “models”, which `make test` installs.
collect_ignore_glob = [] if find_spec("torch") else ["test_*.py"]
