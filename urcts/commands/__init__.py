"""One module per `urcts` command; see `urcts.cli`."""
