"""The data of the explorer's page. docs/explorer.md describes it."""
