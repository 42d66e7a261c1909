"""`python -m vlnviz`"""

from vlnviz.cli.main import main

if __name__ == "__main__":
    main()
