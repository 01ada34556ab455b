"""The Practice page's server side. It sends inputs and judges results, and never sees code."""
