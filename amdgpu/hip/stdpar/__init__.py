"""The passes of hipstdpar: interposed allocation, and the selection of accelerator code."""
