"""All that the areas of tests share. conformance/README.md says what each module does."""
