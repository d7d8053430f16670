"""`python -m urcts.runner.child` is a child that needs no collected tests."""

from urcts.runner.serving import serve

if __name__ == "__main__":
    serve()
