"""Describe the pages from the stored results alone: their sentences, tables and figures."""
