"""`python -m rubric_engine`."""

from rubric_engine.cli import main

if __name__ == "__main__":
    main()
