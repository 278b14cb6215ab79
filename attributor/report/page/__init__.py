"""The data of the explorer's page. docs/reference/explorer.md describes it."""
