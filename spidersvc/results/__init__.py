"""Result files, the report and the comparison of two runs."""
