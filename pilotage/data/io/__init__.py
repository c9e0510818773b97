"""From bytes to tables: files, archives, text, workbooks, Parquet and GPX."""
